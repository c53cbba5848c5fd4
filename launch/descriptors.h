// mpirun gives its processes only pipes of its own. It takes an unreadable input for an empty one, buffers
// output without limit, and hides a failure to write it. So on one machine they use the launcher's
// descriptors.
#pragma once

#include <vector>

#include "runtime/io/descriptor.h"

namespace gyre::launch {

/// Makes every use of the descriptor fail, and keeps the next file that is opened from getting its number.
void block_descriptor(int number);

bool can_read_standard_input();

/// Offers this user's processes the descriptors that this one has inherited, except standard error.
class DescriptorLender {
 public:
  DescriptorLender();

  /// For `borrow_descriptors`.
  [[nodiscard]] const std::string& address() const { return address_; }
  /// It is readable when a borrower waits.
  [[nodiscard]] const io::Descriptor& listener() const { return listener_; }
  void serve_one() const;

 private:
  std::vector<int> numbers_;
  io::Descriptor listener_;
  std::string address_;
};

/// Each gets the number that it has in the lender, so this process must not have opened any file yet.
void borrow_descriptors(const std::string& address);

}  // namespace gyre::launch

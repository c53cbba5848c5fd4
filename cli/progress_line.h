#pragma once

#include "launch/progress_display.h"

namespace gyre::cli {

/// One line of standard error that is written again and again. It shows only on a capable terminal.
class ProgressLine final : public launch::ProgressDisplay {
 public:
  /// With `is_relayed`, it is passed to the launcher, which has the terminal.
  explicit ProgressLine(bool is_relayed = false);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() override { erase(); }

  [[nodiscard]] bool is_open() const override { return is_open_; }
  void show(std::string_view text) override;
  void erase() override;
  void make_way_for_results() override;

 private:
  bool is_relayed_;
  bool is_open_;
  bool is_shown_ = false;
};

}  // namespace gyre::cli

// Stateful functors as they are written for Soufflé, of the width RAM_DOMAIN_SIZE.
#include <atomic>
#include <string>

#include "souffle/SouffleInterface.h"

using souffle::ramBitCast;
using souffle::RamDomain;
using souffle::RamFloat;
using souffle::RamUnsigned;
using souffle::RecordTable;
using souffle::SymbolTable;

extern "C" {

RamDomain width(SymbolTable* /*symbols*/, RecordTable* /*records*/) { return RAM_DOMAIN_SIZE; }

RamDomain same(SymbolTable* /*symbols*/, RecordTable* /*records*/, RamDomain value) { return value; }

RamDomain fresh(SymbolTable* /*symbols*/, RecordTable* /*records*/, RamDomain /*ignored*/) {
  static std::atomic<RamDomain> last = 0;
  return ++last;
}

/// Holds on to a text while the table grows.
RamDomain twice(SymbolTable* symbols, RecordTable* /*records*/, RamDomain symbol) {
  const std::string& text = symbols->decode(symbol);
  for (int other = 0; other < 100; ++other) symbols->decode(symbols->encode(text + std::to_string(other)));
  return symbols->encode(text + text);
}

/// Of [number, unsigned, float, symbol].
RamDomain change(SymbolTable* symbols, RecordTable* records, RamDomain mixed) {
  const RamDomain* fields = records->unpack(mixed, 4);
  return records->pack({-fields[0], ramBitCast(ramBitCast<RamUnsigned>(fields[1]) + 1),
                        ramBitCast(-ramBitCast<RamFloat>(fields[2])),
                        symbols->encode(symbols->decode(fields[3]) + "!")});
}

/// The list of -count to -1.
RamDomain negatives(SymbolTable* /*symbols*/, RecordTable* records, RamDomain count) {
  RamDomain list = 0;
  for (RamDomain element = 1; element <= count; ++element) list = souffle::pack(*records, {-element, list});
  return list;
}

RamDomain length(SymbolTable* /*symbols*/, RecordTable* records, RamDomain list) {
  RamDomain count = 0;
  for (; list != 0; list = records->unpack(list, 2)[1]) ++count;
  return count;
}

RamDomain head(SymbolTable* /*symbols*/, RecordTable* records, RamDomain list) {
  return records->unpack(list, 2)[0];
}

/// Whether a rule's record has the handle of the same one packed here.
RamDomain is_minus_one(SymbolTable* /*symbols*/, RecordTable* records, RamDomain list) {
  return list == records->pack({-1, 0}) ? 1 : 0;
}

/// Box {w, h} becomes Circle {w * h}, that becomes Dot {}, and that Box {-1, 2}.
RamDomain next_shape(SymbolTable* /*symbols*/, RecordTable* records, RamDomain shape) {
  const RamDomain* pair = records->unpack(shape, 2);
  if (pair[0] == 1) return records->pack({2, records->pack(nullptr, 0)});
  if (pair[0] == 2) return records->pack({0, records->pack({-1, 2})});
  const RamDomain* sides = records->unpack(pair[1], 2);
  return records->pack({1, sides[0] * sides[1]});
}

RamDomain successor(SymbolTable* /*symbols*/, RecordTable* /*records*/, RamDomain value) { return value + 1; }

RamDomain text_length(SymbolTable* symbols, RecordTable* /*records*/, RamDomain symbol) {
  return static_cast<RamDomain>(symbols->decode(symbol).size());
}

/// Guesses the handle that the next record will get.
RamDomain cycle(SymbolTable* /*symbols*/, RecordTable* records) {
  return records->pack({1, records->pack({7, 7, 7}) + 1});
}

RamDomain give_up(SymbolTable* symbols, RecordTable* /*records*/, RamDomain symbol) {
  souffle::fatal("%s is %3d%% wrong", symbols->decode(symbol), 100);
}

RamDomain throw_number(SymbolTable* /*symbols*/, RecordTable* /*records*/, RamDomain value) { throw value; }
}

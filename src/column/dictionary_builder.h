#pragma once

#include <cstdint>
#include <vector>

#include "base/interner.h"
#include "column/column_format.h"
#include "expr/batch.h"

namespace winnow {

// Holds one stripe of a column as codes, for as long as its values repeat.
class DictionaryBuilder {
 public:
  static constexpr std::uint16_t kNull = kEntriesMax;

  struct Limits {
    std::size_t entries;  // At most kEntriesMax.
    std::size_t bytes;
  };

  DictionaryBuilder(Type type, Limits limits) : type_(type), limits_(limits) {}

  // Says whether it took the block. If not, only blocks() and Restore() are of use any more.
  bool Add(const Batch& block);
  // Numbers the entries in the order of their values. Nothing can be added afterwards.
  void Sort();

  [[nodiscard]] std::size_t rows() const { return codes_.size(); }
  [[nodiscard]] std::size_t blocks() const { return DivideUp(rows(), kBlockRows); }
  [[nodiscard]] std::size_t entries() const { return entries_.size(); }
  [[nodiscard]] std::string_view BytesOf(std::size_t code) const {
    return entries_[order_.empty() ? code : order_[code]];
  }
  [[nodiscard]] std::int64_t OrdinalOf(std::size_t code) const {
    return LoadUnaligned<std::int64_t>(AsBytes(BytesOf(code)).data());
  }
  [[nodiscard]] std::span<const std::uint16_t> CodesOf(std::size_t block) const;
  // The values that were added. Bytes point into this object.
  void Restore(std::size_t block, Batch& into) const;

 private:
  Type type_;
  Limits limits_;
  Interner entries_;
  std::vector<std::uint16_t> order_;
  std::vector<std::uint16_t> codes_;
};

}  // namespace winnow

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/bytes.h"

namespace winnow {

// A term that is ready to be looked up. Terms hold no zero byte, so `head` is all of a short one.
struct TermKey {
  explicit TermKey(std::string_view term) : text(term) {
    const std::byte* bytes = AsBytes(term).data();
    const std::size_t size = term.size();
    const auto byte = [&](std::size_t at) {
      return static_cast<std::uint64_t>(bytes[at]) << 8 * at;
    };
    if (size >= 8) {
      head = LoadUnaligned<std::uint64_t>(bytes);
    } else if (size >= 4) {
      head = LoadUnaligned<std::uint32_t>(bytes) |
             std::uint64_t{LoadUnaligned<std::uint32_t>(bytes + size - 4)} << 8 * (size - 4);
    } else if (size != 0) {
      head = byte(0) | byte(size / 2) | byte(size - 1);
    }
    std::uint64_t mixed = (size < 8 ? head : Hash(AsBytes(term))) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 32)) * 0xbf58476d1ce4e5b9;
    hash = static_cast<std::uint32_t>(mixed >> 32);
  }

  std::string_view text;
  std::uint64_t head = 0;  // The first eight bytes.
  std::uint32_t hash;
};

// Numbers terms from 0, in the order that they are added.
class TermTable {
 public:
  static constexpr std::uint32_t kAbsent = ~0U;

  [[nodiscard]] std::uint32_t Find(const TermKey& key) const {
    if (slots_.empty()) return kAbsent;
    for (std::size_t at = key.hash;; ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == kAbsent) return kAbsent;
      if (slot.head == key.head && slot.hash == key.hash &&
          (key.text.size() < 8 || terms_[slot.number] == key.text)) {
        return slot.number;
      }
    }
  }
  // The term's number, which is size() if it is new.
  std::uint32_t Add(const TermKey& key);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(terms_.size()); }
  // It is valid as long as the table is.
  std::string_view operator[](std::uint32_t number) const { return terms_[number]; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Slot {
    std::uint64_t head = 0;
    std::uint32_t hash = 0;
    std::uint32_t number = kAbsent;
  };

  void Place(const Slot& slot);

  std::vector<Slot> slots_;  // At most half are used.
  std::vector<std::string_view> terms_;
  Arena texts_;
};

}  // namespace winnow

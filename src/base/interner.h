#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/bytes.h"

namespace winnow {

// Numbers distinct strings of bytes from 0, in the order that they first come, and keeps a copy of
// each. One thread at a time may use it.
class Interner {
 public:
  // Quick for short keys, and not to be stored.
  static std::uint32_t HashOf(std::string_view key) {
    __extension__ using Wide = unsigned __int128;
    if (key.size() > 16) return static_cast<std::uint32_t>(Hash(AsBytes(key)));
    const auto [head, tail] = EndsOf(key);
    const Wide product =
        Wide{head ^ 0x9e3779b97f4a7c15} * ((tail + key.size()) ^ 0xbf58476d1ce4e5b9);
    const auto folded = static_cast<std::uint64_t>(product ^ (product >> 64));
    return static_cast<std::uint32_t>((folded * 0x94d049bb133111eb) >> 32);
  }

  // For a key that is about to be interned.
  void Prefetch(std::uint32_t hash) const {
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  }
  std::uint32_t Intern(std::string_view key) { return Intern(key, HashOf(key)); }
  std::uint32_t Intern(std::string_view key, std::uint32_t hash) {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t place = hash & mask;; place = (place + 1) & mask) {
      const Slot slot = slots_[place];
      if (slot.number == kVacant) return Add(key, hash, place);
      if (slot.hash != hash) continue;
      const std::string_view known = keys_[slot.number];
      if (known.size() != key.size()) continue;
      if (key.size() <= 16 ? EndsOf(known) == EndsOf(key) : known == key) return slot.number;
    }
  }

  [[nodiscard]] std::size_t size() const { return keys_.size(); }
  std::string_view operator[](std::size_t number) const { return keys_[number]; }
  // Of memory.
  [[nodiscard]] std::size_t bytes() const {
    return arena_.bytes() + keys_.capacity() * sizeof(std::string_view) +
           slots_.size() * sizeof(Slot);
  }

 private:
  static constexpr std::uint32_t kVacant = ~std::uint32_t{0};

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kVacant;
  };

  // Two numbers that between them hold every byte of a key of up to 16.
  static std::pair<std::uint64_t, std::uint64_t> EndsOf(std::string_view key) {
    const std::byte* bytes = AsBytes(key).data();
    const std::size_t size = key.size();
    if (size >= 8) {
      return {LoadUnaligned<std::uint64_t>(bytes), LoadUnaligned<std::uint64_t>(bytes + size - 8)};
    }
    if (size >= 4) {
      return {LoadUnaligned<std::uint32_t>(bytes), LoadUnaligned<std::uint32_t>(bytes + size - 4)};
    }
    if (size == 0) return {};
    const auto at = [&](std::size_t i) { return std::to_integer<std::uint64_t>(bytes[i]); };
    return {at(0) << 8 | at(size / 2), at(size - 1) << 8};
  }

  std::uint32_t Add(std::string_view key, std::uint32_t hash, std::size_t place);

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // A power of two, and at most half full.
  std::vector<std::string_view> keys_;
  Arena arena_;
};

}  // namespace winnow

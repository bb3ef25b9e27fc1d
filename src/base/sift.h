#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace winnow {

// Calls visit(i), in order, for each i below `count` that passes test(i). For tests that cannot be
// predicted: up to 64 are made at once, before their visits, with no branch and no store.
//
// The usual `out[n] = i; n += test(i)` is several times slower wherever loads may not pass stores
// of unknown address, as is common in virtual machines: each test then waits for the last.
template <class Test, class Visit>
[[gnu::always_inline]] inline void ForEachWhere(std::size_t count, Test test, Visit visit) {
  for (std::size_t first = 0; first < count; first += 64) {
    std::uint64_t passed = 0;
    const auto bit = [&](std::size_t i) { return std::uint64_t{test(i)}; };
    std::size_t end = std::min(first + 64, count);
    for (; end % 4 != 0; --end) passed = 2 * passed + bit(end - 1);
    for (; end > first; end -= 4) {
      passed =
          16 * passed + 4 * (2 * bit(end - 1) + bit(end - 2)) + 2 * bit(end - 3) + bit(end - 4);
    }
    for (; passed != 0; passed &= passed - 1) visit(first + std::countr_zero(passed));
  }
}

}  // namespace winnow

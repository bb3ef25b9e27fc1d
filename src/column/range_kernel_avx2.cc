// Compiled for AVX2, so it uses nothing whose machine code the rest of the program could share.
#include "column/range_kernel_avx2.h"

#include <immintrin.h>

namespace winnow {
namespace {

// The processor compares only signed numbers, so `least` and `span` have their top bits flipped.
template <class Cell>
class Comparer {
 public:
  Comparer(std::uint32_t least, std::uint32_t span)
      : least_(Repeat(least ^ kTopBit)), span_(Repeat(span ^ kTopBit)) {}

  // A bit for each of 32 cells that is outside the range.
  [[nodiscard]] std::uint32_t Misses(const std::byte* cells) const {
    __m256i bytes = Above(cells, 0);
    // Packing works within each half of a register, so the order has to be put right afterwards.
    if constexpr (sizeof(Cell) == 2) {
      bytes = _mm256_permute4x64_epi64(_mm256_packs_epi16(bytes, Above(cells, 1)), 0b11'01'10'00);
    } else if constexpr (sizeof(Cell) == 4) {
      bytes = _mm256_packs_epi16(_mm256_packs_epi32(bytes, Above(cells, 1)),
                                 _mm256_packs_epi32(Above(cells, 2), Above(cells, 3)));
      bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    }
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(bytes));
  }

 private:
  static constexpr std::uint32_t kTopBit = std::uint32_t{1} << (8 * sizeof(Cell) - 1);

  static __m256i Repeat(std::uint32_t value) {
    if constexpr (sizeof(Cell) == 1) return _mm256_set1_epi8(static_cast<char>(value));
    if constexpr (sizeof(Cell) == 2) return _mm256_set1_epi16(static_cast<std::int16_t>(value));
    return _mm256_set1_epi32(static_cast<std::int32_t>(value));
  }

  [[nodiscard]] __m256i Above(const std::byte* cells, std::size_t place) const {
    const __m256i x = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(cells) + place);
    if constexpr (sizeof(Cell) == 1) return _mm256_cmpgt_epi8(_mm256_sub_epi8(x, least_), span_);
    if constexpr (sizeof(Cell) == 2) return _mm256_cmpgt_epi16(_mm256_sub_epi16(x, least_), span_);
    return _mm256_cmpgt_epi32(_mm256_sub_epi32(x, least_), span_);
  }

  __m256i least_;
  __m256i span_;
};

template <class Cell>
void Mark(const CellRange& range, const std::byte* cells, std::size_t words, std::uint64_t* marks) {
  const Comparer<Cell> comparer(range.least, range.span);
  for (std::size_t word = 0; word < words; ++word, cells += 64 * sizeof(Cell)) {
    const std::uint64_t high = comparer.Misses(cells + 32 * sizeof(Cell));
    marks[word] |= ~(high << 32 | comparer.Misses(cells));
  }
}

}  // namespace

void MarkInRangeAvx2(const CellRange& range, const std::byte* cells, std::size_t words,
                     std::uint64_t* marks) {
  if (range.width == 1) return Mark<std::uint8_t>(range, cells, words, marks);
  if (range.width == 2) return Mark<std::uint16_t>(range, cells, words, marks);
  Mark<std::uint32_t>(range, cells, words, marks);
}

}  // namespace winnow

// Compiled for AVX2, so it uses nothing whose machine code the rest of the program could share.
#include "column/kernels_avx2.h"

#include <immintrin.h>

namespace winnow {
namespace {

__m256i LoadVector(const std::byte* from) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}

__m256i LoadHalves(const std::byte* low, const std::byte* high) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(high),
                             reinterpret_cast<const __m128i*>(low));
}

// Each of these moves cells into the slots of a register, of its type Slot. Load() gives the nth
// register of 32 cells, and Place() puts a number in every slot, at the bits of that slot's cell.

template <class Cell>
struct WholeCells {
  using Slot = Cell;
  static constexpr bool kInterleaves = false;

  static __m256i Load(const std::byte* cells, std::size_t nth) {
    return LoadVector(cells + 32 * nth);
  }
  static __m256i Place(std::uint32_t number) {
    if constexpr (sizeof(Cell) == 1) return _mm256_set1_epi8(static_cast<char>(number));
    if constexpr (sizeof(Cell) == 2) return _mm256_set1_epi16(static_cast<std::int16_t>(number));
    return _mm256_set1_epi32(static_cast<std::int32_t>(number));
  }
};

// For cells that never span three bytes. Eight of them take `width` bytes. The first register has
// the first and third eight, which is the order that packing undoes.
class NarrowCells {
 public:
  using Slot = std::uint16_t;
  static constexpr bool kInterleaves = true;
  static bool Takes(std::uint32_t width) { return width <= 10 || width == 12; }

  explicit NarrowCells(std::uint32_t width) : width_(width) {
    const __m256i bits =
        _mm256_mullo_epi16(_mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7),
                           _mm256_set1_epi16(static_cast<std::int16_t>(width)));
    order_ =
        _mm256_add_epi16(_mm256_mullo_epi16(_mm256_srli_epi16(bits, 3), _mm256_set1_epi16(0x0101)),
                         _mm256_set1_epi16(0x0100));
    // A high byte of 8 picks a zero from these tables.
    const __m256i shifts =
        _mm256_or_si256(_mm256_and_si256(bits, _mm256_set1_epi16(7)), _mm256_set1_epi16(0x0800));
    const auto powers = [&](std::uint64_t table) {
      const auto bytes = static_cast<std::int64_t>(table);
      return _mm256_shuffle_epi8(_mm256_setr_epi64x(bytes, 0, bytes, 0), shifts);
    };
    up_ = powers(0x8040201008040201);
    rest_up_ = powers(0x0102040810204080);
    mask_ = Place((1U << width) - 1);
  }

  [[nodiscard]] __m256i Load(const std::byte* cells, std::size_t nth) const {
    const __m256i bytes = LoadHalves(cells + nth * width_, cells + (nth + 2) * width_);
    return _mm256_and_si256(_mm256_shuffle_epi8(bytes, order_), mask_);
  }
  [[nodiscard]] __m256i Place(std::uint32_t number) const {
    return _mm256_mullo_epi16(WholeCells<Slot>::Place(number), up_);
  }
  // All 32, if each fits a byte.
  [[nodiscard]] __m256i LoadBytes(const std::byte* cells) const {
    const auto lowered = [&](std::size_t nth) {
      return _mm256_srli_epi16(_mm256_mullo_epi16(Load(cells, nth), rest_up_), 7);
    };
    return _mm256_packus_epi16(lowered(0), lowered(1));
  }

 private:
  std::size_t width_;
  __m256i order_;
  __m256i up_;       // 2 to the power of each cell's first bit,
  __m256i rest_up_;  // and of 7 less that.
  __m256i mask_;
};

// For cells that never span five bytes.
class WideCells {
 public:
  using Slot = std::uint32_t;
  static constexpr bool kInterleaves = false;

  explicit WideCells(std::uint32_t width) : width_(width) {
    const auto half = static_cast<std::int32_t>(width / 2 * 8);
    const __m256i bits =
        _mm256_sub_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                            WholeCells<Slot>::Place(width)),
                         _mm256_setr_epi32(0, 0, 0, 0, half, half, half, half));
    order_ = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    shifts_ = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    mask_ = Place((1U << width) - 1);
  }

  [[nodiscard]] __m256i Load(const std::byte* cells, std::size_t nth) const {
    const std::byte* eight = cells + nth * width_;
    return _mm256_and_si256(_mm256_shuffle_epi8(LoadHalves(eight, eight + width_ / 2), order_),
                            mask_);
  }
  [[nodiscard]] __m256i Place(std::uint32_t number) const {
    return _mm256_sllv_epi32(WholeCells<Slot>::Place(number), shifts_);
  }
  [[nodiscard]] __m256i Lower(__m256i slots) const { return _mm256_srlv_epi32(slots, shifts_); }

 private:
  std::size_t width_;
  __m256i order_;
  __m256i shifts_;
  __m256i mask_;
};

// Calls misses(bytes) for each 32 cells, which gives a byte for each with its top bit set or not.
template <class Misses>
void MarkWords(const PackedCells& cells, std::uint64_t* marks, Misses misses) {
  const std::size_t half = std::size_t{4} * cells.width;
  const std::byte* bytes = cells.bytes;
  for (const std::uint64_t* end = marks + cells.words; marks != end; ++marks, bytes += 2 * half) {
    const auto low = static_cast<std::uint32_t>(_mm256_movemask_epi8(misses(bytes)));
    const auto high = static_cast<std::uint32_t>(_mm256_movemask_epi8(misses(bytes + half)));
    *marks |= ~(std::uint64_t{high} << 32 | low);
  }
}

template <class Loader>
void MarkInRange(const Loader& loader, const PackedCells& cells, std::uint32_t least,
                 std::uint32_t span, std::uint64_t* marks) {
  using Slot = Loader::Slot;
  // The processor compares only signed numbers, so both bounds have their top bits flipped.
  const __m256i top = WholeCells<Slot>::Place(std::uint32_t{1} << (8 * sizeof(Slot) - 1));
  const __m256i from = _mm256_xor_si256(loader.Place(least), top);
  const __m256i length = _mm256_xor_si256(loader.Place(span), top);
  MarkWords(cells, marks, [=](const std::byte* bytes) {
    const auto above = [&](std::size_t nth) {
      const __m256i x = loader.Load(bytes, nth);
      if constexpr (sizeof(Slot) == 1) return _mm256_cmpgt_epi8(_mm256_sub_epi8(x, from), length);
      if constexpr (sizeof(Slot) == 2) return _mm256_cmpgt_epi16(_mm256_sub_epi16(x, from), length);
      return _mm256_cmpgt_epi32(_mm256_sub_epi32(x, from), length);
    };
    // Packing works within each half of a register, so the order has to be put right afterwards.
    if constexpr (sizeof(Slot) == 1) {
      return above(0);
    } else if constexpr (sizeof(Slot) == 2) {
      const __m256i packed = _mm256_packs_epi16(above(0), above(1));
      return Loader::kInterleaves ? packed : _mm256_permute4x64_epi64(packed, 0b11'01'10'00);
    } else {
      const __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(above(0), above(1)),
                                                _mm256_packs_epi32(above(2), above(3)));
      return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    }
  });
}

}  // namespace

void MarkInRangeAvx2(const PackedCells& cells, std::uint32_t least, std::uint32_t span,
                     std::uint64_t* marks) {
  const auto mark = [&](const auto& loader) { MarkInRange(loader, cells, least, span, marks); };
  if (cells.width == 8) return mark(WholeCells<std::uint8_t>());
  if (cells.width == 16) return mark(WholeCells<std::uint16_t>());
  if (cells.width == 32) return mark(WholeCells<std::uint32_t>());
  if (NarrowCells::Takes(cells.width)) return mark(NarrowCells(cells.width));
  mark(WideCells(cells.width));
}

void MarkInSetAvx2(const PackedCells& cells, const std::uint64_t* set, std::uint64_t* marks) {
  const auto* table = reinterpret_cast<const std::byte*>(set);
  const __m256i low = LoadHalves(table, table);
  const __m256i high = LoadHalves(table + 16, table + 16);
  const auto misses = [=](__m256i numbers) {
    const __m256i places = _mm256_and_si256(_mm256_srli_epi16(numbers, 3), _mm256_set1_epi8(15));
    const __m256i bytes = _mm256_blendv_epi8(_mm256_shuffle_epi8(low, places),
                                             _mm256_shuffle_epi8(high, places), numbers);
    const __m256i bits =
        _mm256_shuffle_epi8(_mm256_set1_epi64x(static_cast<std::int64_t>(0x8040201008040201)),
                            _mm256_and_si256(numbers, _mm256_set1_epi8(7)));
    return _mm256_cmpeq_epi8(_mm256_and_si256(bytes, bits), _mm256_setzero_si256());
  };
  if (cells.width == 8) {
    return MarkWords(cells, marks,
                     [=](const std::byte* bytes) { return misses(LoadVector(bytes)); });
  }
  const NarrowCells loader(cells.width);
  MarkWords(cells, marks, [=](const std::byte* bytes) { return misses(loader.LoadBytes(bytes)); });
}

std::uint32_t UnpackAvx2(const PackedCells& cells, std::uint32_t base, std::uint32_t* numbers) {
  const WideCells loader(cells.width);
  const __m256i bases = WholeCells<std::uint32_t>::Place(base);
  const std::byte* bytes = cells.bytes;
  __m256i most = _mm256_setzero_si256();
  for (std::size_t i = 0, eights = 8 * cells.words; i < eights; ++i) {
    const __m256i eight = _mm256_add_epi32(loader.Lower(loader.Load(bytes, i)), bases);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(numbers) + i, eight);
    most = _mm256_max_epu32(most, eight);
  }
  most = _mm256_max_epu32(most, _mm256_permute2x128_si256(most, most, 1));
  most = _mm256_max_epu32(most, _mm256_srli_si256(most, 8));
  most = _mm256_max_epu32(most, _mm256_srli_si256(most, 4));
  return static_cast<std::uint32_t>(_mm256_cvtsi256_si32(most));
}

}  // namespace winnow

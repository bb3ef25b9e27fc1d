// Strings of bits, and pgvector's distances between them.
#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg::builtin {
namespace {

// The ones in `Operation` of two strings of one length.
template <class Operation>
std::size_t CountOnes(std::string_view left, std::string_view right) {
  std::size_t ones = 0;
  for (std::size_t at = 0; at < left.size(); at += sizeof(std::uint64_t)) {
    std::array<std::uint64_t, 2> words = {};
    const std::size_t size = std::min(left.size() - at, sizeof(std::uint64_t));
    std::memcpy(words.data(), &left[at], size);
    std::memcpy(&words[1], &right[at], size);
    ones += std::popcount(Operation()(words[0], words[1]));
  }
  return ones;
}

template <Meaning kDistance>
Out BitDistance(In in) {
  const BitView left(in.bytes(0));
  const BitView right(in.bytes(1));
  WINNOW_TRY(CheckSameDimensions(TypeId::kBit, left.size(), right.size()));
  const auto differing =
      static_cast<double>(CountOnes<std::bit_xor<>>(left.bytes(), right.bytes()));
  if (kDistance == Meaning::kHammingDistance) return Value::Double(differing);
  const auto shared = static_cast<double>(CountOnes<std::bit_and<>>(left.bytes(), right.bytes()));
  return Value::Double(shared == 0 ? 1 : 1 - shared / (shared + differing));
}

template <class Operation>
Out CombineBitStrings(In in, std::string_view name) {
  const BitView left(in.bytes(0));
  const BitView right(in.bytes(1));
  if (left.size() != right.size()) {
    return Raise("22026", "cannot {} bit strings of different sizes", name);
  }
  std::string bytes(left.bytes());
  std::ranges::transform(bytes, right.bytes(), bytes.begin(), Operation());
  return MakeBits(bytes, left.size());
}

Out AndBits(In in) { return CombineBitStrings<std::bit_and<char>>(in, "AND"); }
Out OrBits(In in) { return CombineBitStrings<std::bit_or<char>>(in, "OR"); }
Out XorBits(In in) { return CombineBitStrings<std::bit_xor<char>>(in, "XOR"); }

Out InvertBits(In in) {
  const BitView bits(in.bytes(0));
  std::string bytes(bits.bytes());
  std::ranges::transform(bytes, bytes.begin(), std::bit_not<char>());
  return MakeBits(bytes, bits.size());
}

// What lies outside `bits` is zero.
void AddBitRange(const BitView& bits, std::int64_t begin, std::int64_t end, BitBuilder& out) {
  for (std::int64_t i = begin; i < end; ++i) out.Add(i >= 0 && i < std::ssize(bits) && bits[i]);
}

template <int kDirection>
Out ShiftBits(In in) {
  const BitView bits(in.bytes(0));
  const std::int64_t begin = kDirection * in.integer(1);
  BitBuilder shifted;
  AddBitRange(bits, begin, begin + std::ssize(bits), shifted);
  return shifted.Finish();
}

Out JoinBits(In in) {
  const std::array sides = {BitView(in.bytes(0)), BitView(in.bytes(1))};
  if (std::ssize(sides[0]) + std::ssize(sides[1]) > kBitLengthMax) {
    return Raise("54000", "bit string length exceeds the maximum allowed ({})", kBitLengthMax);
  }
  BitBuilder joined;
  for (const BitView& bits : sides) AddBitRange(bits, 0, std::ssize(bits), joined);
  return joined.Finish();
}

Out SubstringOfBits(In in) {
  const BitView bits(in.bytes(0));
  const std::int64_t begin = in.integer(1) - 1;
  if (in.size() > 2 && in.integer(2) < 0) {
    return Raise("22011", "negative substring length not allowed");
  }
  const std::int64_t end = in.size() > 2 ? begin + in.integer(2) : kBitLengthMax;
  BitBuilder part;
  AddBitRange(bits, std::max<std::int64_t>(begin, 0), std::min(end, std::ssize(bits)), part);
  return part.Finish();
}

Out BitAt(In in) {
  const BitView bits(in.bytes(0));
  if (in.integer(1) < 0 || in.integer(1) >= std::ssize(bits)) {
    return Raise("2202E", "bit index {} out of valid range (0..{})", in.integer(1),
                 std::ssize(bits) - 1);
  }
  return Value::Int(bits[in.integer(1)] ? 1 : 0);
}

Out LengthOfBits(In in) { return Count(BitView(in.bytes(0)).size()); }
Out BytesOfBits(In in) { return Count(BitView(in.bytes(0)).bytes().size()); }

Out OnesOfBits(In in) {
  const std::string_view bytes = BitView(in.bytes(0)).bytes();
  return Count(CountOnes<std::bit_and<>>(bytes, bytes));
}

constexpr Routine BitDistanceRoutine(std::string_view name, Meaning meaning) {
  return {name,
          {TypeId::kBit, TypeId::kBit, TypeId::kFloat8},
          meaning == Meaning::kHammingDistance ? BitDistance<Meaning::kHammingDistance>
                                               : BitDistance<Meaning::kJaccardDistance>,
          meaning};
}

constexpr auto kBitRoutines = std::to_array<Routine>({
    BitDistanceRoutine("<~>", Meaning::kHammingDistance),
    BitDistanceRoutine("hamming_distance", Meaning::kHammingDistance),
    BitDistanceRoutine("<%>", Meaning::kJaccardDistance),
    BitDistanceRoutine("jaccard_distance", Meaning::kJaccardDistance),
    {"&", "bit bit -> bit", AndBits},
    {"|", "bit bit -> bit", OrBits},
    {"#", "bit bit -> bit", XorBits},
    {"~", "bit -> bit", InvertBits},
    {"<<", "bit int4 -> bit", ShiftBits<1>},
    {">>", "bit int4 -> bit", ShiftBits<-1>},
    {"||", "varbit varbit -> varbit", JoinBits},
    {"substring", "bit int4 -> bit", SubstringOfBits},
    {"substring", "bit int4 int4 -> bit", SubstringOfBits},
    {"get_bit", "bit int4 -> int4", BitAt},
    {"length", "bit -> int4", LengthOfBits},
    {"bit_length", "bit -> int4", LengthOfBits},
    {"octet_length", "bit -> int4", BytesOfBits},
    {"bit_count", "bit -> int8", OnesOfBits},
});

}  // namespace

Family BitRoutines() { return kBitRoutines; }

}  // namespace winnow::pg::builtin

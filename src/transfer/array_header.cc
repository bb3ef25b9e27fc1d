#include "transfer/array_header.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

namespace winnow::transfer {
namespace {

using Kind = NumberType::Kind;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kNpyHeaderBytesMax = 1 << 20;

Result<void> ReadHeaderBytes(InputStream& input, std::span<std::byte> into) {
  WINNOW_ASSIGN(const std::size_t got, input.Read(into));
  if (got == into.size()) return {};
  return Fail(ErrorCode::kInvalidInput, "{}: the file ends inside its header", input.name());
}

void SkipAny(std::string_view letters, std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
}

std::optional<std::uint64_t> TakeNumber(std::string_view& text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

// The text from the value of `key` onwards, in a Python dictionary. Empty if there is none.
std::string_view ValueOf(std::string_view key, std::string_view dictionary) {
  const std::size_t at = dictionary.find(key);
  if (at == std::string_view::npos) return {};
  dictionary.remove_prefix(at + key.size());
  SkipAny("'\": ", dictionary);
  return dictionary;
}

// Such as <f4.
std::optional<NumberType> ParseDescr(std::string_view text) {
  NumberType type{.big_endian = text.starts_with('>')};
  SkipAny("<>|=", text);
  if (text.starts_with('i')) {
    type.kind = Kind::kSigned;
  } else if (text.starts_with('u') || text.starts_with('b')) {
    type.kind = Kind::kUnsigned;
  } else if (!text.starts_with('f')) {
    return std::nullopt;
  }
  text.remove_prefix(1);
  type.bytes = TakeNumber(text).value_or(0);
  return type.supported() ? std::optional(type) : std::nullopt;
}

// Such as (60000, 784). Python 2 wrote an L after each number.
std::optional<std::vector<std::uint64_t>> ParseShape(std::string_view text) {
  if (!text.starts_with('(')) return std::nullopt;
  std::vector<std::uint64_t> shape;
  for (SkipAny("( ", text); !text.starts_with(')'); SkipAny("L, ", text)) {
    const std::optional<std::uint64_t> length = TakeNumber(text);
    if (!length) return std::nullopt;
    shape.push_back(*length);
  }
  return shape;
}

Result<ArrayHeader> ParseNpyDictionary(std::string_view text) {
  const std::string_view descr = ValueOf("descr", text);
  const std::string_view order = ValueOf("fortran_order", text);
  std::optional<std::vector<std::uint64_t>> shape = ParseShape(ValueOf("shape", text));
  if (descr.empty() || !shape || !(order.starts_with("True") || order.starts_with("False"))) {
    return Fail(ErrorCode::kInvalidInput, "its npy header is damaged");
  }
  const std::optional<NumberType> type = ParseDescr(descr);
  if (!type) {
    const std::string_view name =
        descr.starts_with('[')
            ? "records"
            : descr.substr(0, std::min<std::size_t>(descr.find_first_of("'\""), 16));
    return Fail(ErrorCode::kInvalidInput,
                "its values are of type '{}', not numbers; save it as a 2-d array of float32",
                name);
  }
  return ArrayHeader{
      .type = *type, .shape = std::move(*shape), .by_column = order.starts_with('T')};
}

std::optional<NumberType> IdxType(std::byte code) {
  switch (std::to_integer<int>(code)) {
    case 0x08:
      return NumberType{Kind::kUnsigned, 1, true};
    case 0x09:
      return NumberType{Kind::kSigned, 1, true};
    case 0x0b:
      return NumberType{Kind::kSigned, 2, true};
    case 0x0c:
      return NumberType{Kind::kSigned, 4, true};
    case 0x0d:
      return NumberType{Kind::kFloat, 4, true};
    case 0x0e:
      return NumberType{Kind::kFloat, 8, true};
    default:
      return std::nullopt;
  }
}

}  // namespace

bool IsNpy(Bytes start) {
  return start.size() >= kNpyMagic.size() &&
         std::ranges::equal(start.first(kNpyMagic.size()), AsBytes(kNpyMagic));
}

bool IsIdx(Bytes start) {
  return start.size() >= 4 && start[0] == std::byte{0} && start[1] == std::byte{0} &&
         IdxType(start[2]).has_value();
}

// magic | u8 major version | u8 minor | u16 length, or u32 from version 2 | a Python dictionary
Result<ArrayHeader> ReadNpyHeader(InputStream& input) {
  std::array<std::byte, 8> start{};
  WINNOW_TRY(ReadHeaderBytes(input, start));
  const int version = std::to_integer<int>(start[kNpyMagic.size()]);
  if (!IsNpy(start) || version < 1 || version > 3) {
    return Fail(ErrorCode::kInvalidInput, "{} is not an npy file of version 1 to 3", input.name());
  }
  std::array<std::byte, 4> stored_length{};
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  WINNOW_TRY(ReadHeaderBytes(input, std::span(stored_length).first(length_bytes)));
  const std::size_t length = LoadUnaligned<std::uint32_t>(stored_length.data());
  if (length > kNpyHeaderBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "{}: its npy header is damaged", input.name());
  }
  std::string text(length, ' ');
  WINNOW_TRY(ReadHeaderBytes(input, std::as_writable_bytes(std::span(text))));
  Result<ArrayHeader> header = ParseNpyDictionary(text);
  if (!header) return FailWithin(header.error(), "{}", input.name());
  header->bytes = start.size() + length_bytes + length;
  return header;
}

// 0 | 0 | u8 type | u8 count of axes | a big-endian u32 for each
Result<ArrayHeader> ReadIdxHeader(InputStream& input) {
  std::array<std::byte, 4> word{};
  WINNOW_TRY(ReadHeaderBytes(input, word));
  const std::optional<NumberType> type = IsIdx(word) ? IdxType(word[2]) : std::nullopt;
  if (!type) return Fail(ErrorCode::kInvalidInput, "{} is not an IDX file", input.name());
  const auto axes = std::to_integer<std::size_t>(word[3]);
  if (axes == 1) {
    return Fail(ErrorCode::kInvalidInput, "{} holds labels, not vectors: it has only one axis",
                input.name());
  }
  ArrayHeader header{.type = *type, .shape = {}, .bytes = (1 + axes) * word.size()};
  while (header.shape.size() < axes) {
    WINNOW_TRY(ReadHeaderBytes(input, word));
    header.shape.push_back(__builtin_bswap32(LoadUnaligned<std::uint32_t>(word.data())));
  }
  return header;
}

}  // namespace winnow::transfer

#include "expr/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "expr/json.h"

namespace winnow {
namespace {

constexpr int kDecimals = 6;

template <class Real>
void AppendReal(Real value, std::string& out) {
  std::array<char, 48> buffer;
  char* const begin = buffer.data();
  char* const limit = begin + buffer.size();
  const double size = std::abs(value);
  if (size != 0 && !(size >= 1e-15 && size < 1e21)) {
    char* end = std::to_chars(begin, limit, value, std::chars_format::scientific).ptr;
    // Clients read a float as a double and round again, which spoils the shortest form of a few.
    if (double read = 0;
        std::from_chars(begin, end, read).ec == std::errc() && static_cast<Real>(read) != value) {
      end = std::to_chars(begin, limit, value, std::chars_format::scientific,
                          std::numeric_limits<Real>::max_digits10 - 1)
                .ptr;
    }
    out.append(begin, end);
    return;
  }
  char* end = std::to_chars(begin, limit, value, std::chars_format::fixed).ptr;
  char* const point = std::find(begin, end, '.');
  if (end - point <= kDecimals) {
    // Below this, a value is within half a millionth of its shortest form, so zeros complete it.
    constexpr double kPaddedMax = std::is_same_v<Real, float> ? 16 : 0x1p32;
    if (size < kPaddedMax) {
      std::fill(end, point + 1 + kDecimals, '0');
      *point = '.';
      end = point + 1 + kDecimals;
    } else {
      end = std::to_chars(begin, limit, value, std::chars_format::fixed, kDecimals).ptr;
    }
  }
  out.append(begin, static_cast<std::size_t>(end - begin));
}

template <class T>
void AppendList(std::string_view bytes, void (*append)(T, std::string&), std::string& out) {
  for (std::size_t at = 0; at + sizeof(T) <= bytes.size(); at += sizeof(T)) {
    if (at != 0) out += ',';
    append(LoadUnaligned<T>(AsBytes(bytes).data() + at), out);
  }
}

void AppendOfRealType(Type type, double value, std::string& out) {
  if (type == Type::kFloat) return AppendFloat(static_cast<float>(value), out);
  AppendDouble(value, out);
}

}  // namespace

void AppendInteger(std::int64_t value, std::string& out) {
  std::array<char, 20> buffer;
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr;
  out.append(buffer.data(), static_cast<std::size_t>(end - buffer.data()));
}

void AppendFloat(float value, std::string& out) { AppendReal(value, out); }
void AppendDouble(double value, std::string& out) { AppendReal(value, out); }

void AppendText(Type type, std::string_view bytes, std::string& out) {
  if (type == Type::kIntSet) return AppendList(bytes, AppendInteger, out);
  if (type == Type::kVector) return AppendList(bytes, AppendFloat, out);
  std::string scratch;
  out += type == Type::kJson ? JsonText(bytes, scratch) : bytes;
}

void AppendShortest(double value, std::string& out) {
  std::array<char, 48> buffer;
  const double size = std::abs(value);
  const bool is_plain = size == 0 || (size >= 1e-5 && size < 1e17);
  out.append(buffer.data(),
             std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                           is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                 .ptr);
}

void AppendText(const Batch& batch, std::size_t row, std::string& out) {
  if (batch.nulls[row] != 0 || batch.type == Type::kNull) return;
  switch (HoldingOf(batch.type)) {
    case Holding::kInteger:
      return AppendInteger(batch.integers[row], out);
    case Holding::kReal:
      return AppendOfRealType(batch.type, batch.reals[row], out);
    case Holding::kBytes:
      return AppendText(batch.type, batch.bytes[row], out);
  }
}

void AppendText(const Value& value, std::string& out) {
  if (value.is_null()) return;
  switch (HoldingOf(value.type())) {
    case Holding::kInteger:
      return AppendInteger(value.integer(), out);
    case Holding::kReal:
      return AppendOfRealType(value.type(), value.real(), out);
    case Holding::kBytes:
      return AppendText(value.type(), value.bytes(), out);
  }
}

std::string ToText(const Value& value) {
  std::string text;
  AppendText(value, text);
  return text;
}

std::string QuotedExcerpt(std::string_view text) {
  constexpr std::size_t kShownBytesMax = 60;
  return "'" + Printable(Abridged(text, kShownBytesMax)) + "'";
}

}  // namespace winnow

#include "sql/number_list.h"

#include <array>
#include <charconv>
#include <cmath>

#include "expr/quick_float.h"
#include "sql/common/limits.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

using quick_float::kQuickBytesMax;
using quick_float::ReadFloatQuickly;

// from_chars takes no plus sign, and does take "inf" and "nan".
const char* StartOfNumber(const char* at, const char* end) {
  const char* digits = at != end && (*at == '+' || *at == '-') ? at + 1 : at;
  if (digits == end || !(IsDigit(*digits) || *digits == '.')) return nullptr;
  return *at == '+' ? digits : at;
}

[[gnu::noinline]] const char* ReadFloatSlowly(const char* at, const char* end, float& value) {
  at = StartOfNumber(at, end);
  if (at == nullptr) return nullptr;
  if (const auto read = std::from_chars(at, end, value); read.ec == std::errc()) return read.ptr;
  double wide = 0;
  const auto read = std::from_chars(at, end, wide);
  if (read.ec != std::errc() || std::abs(wide) > 1) return nullptr;
  value = static_cast<float>(wide);  // Too small for a float.
  return read.ptr;
}

const char* ReadNumber(const char* at, const char* end, float& value) {
  const char* next = end - at >= kQuickBytesMax ? ReadFloatQuickly(at, value) : nullptr;
  return next != nullptr ? next : ReadFloatSlowly(at, end, value);
}

const char* ReadNumber(const char* at, const char* end, std::int64_t& value) {
  at = StartOfNumber(at, end);
  if (at == nullptr) return nullptr;
  const auto [next, error] = std::from_chars(at, end, value);
  const bool goes_on = next != end && (*next == '.' || (*next | 0x20) == 'e');
  return error != std::errc() || goes_on ? nullptr : next;
}

const char* SkipSpaces(const char* at, const char* end) {
  while (at != end && IsSpace(*at)) ++at;
  return at;
}

// The usual case, with no test that it does not need: more floats, each after "," or ", ".
const char* ReadRun(const char* at, const char* end, std::vector<float>& numbers) {
  std::array<float, 256> run;
  const std::size_t most = std::min(run.size(), kListNumbersMax - numbers.size());
  std::size_t count = 0;
  for (; count < most && end - at >= kQuickBytesMax && *at == ','; ++count) {
    const char* next =
        at[1] == ' ' ? ReadFloatQuickly(at + 2, run[count]) : ReadFloatQuickly(at + 1, run[count]);
    if (next == nullptr) break;
    at = next;
  }
  numbers.insert(numbers.end(), run.begin(), run.begin() + count);
  return at;
}

// Adds to `numbers` for as long as it can. `at` is after the last of them, or at the list's start.
template <class T>
const char* ReadMore(const char* at, const char* end, std::vector<T>& numbers) {
  while (numbers.size() < kListNumbersMax) {
    if (!numbers.empty() && (at == end || *at != ',')) break;
    T number = 0;
    const char* next = ReadNumber(SkipSpaces(numbers.empty() ? at : at + 1, end), end, number);
    if (next == nullptr) break;
    numbers.push_back(number);
    if constexpr (std::is_same_v<T, float>) next = ReadRun(next, end, numbers);
    at = SkipSpaces(next, end);
  }
  return at;
}

}  // namespace

std::size_t NumberList::Read(std::string_view text) {
  const char* begin = text.data();
  const char* end = begin + text.size();
  integers_.clear();
  floats_.clear();
  const char* at = ReadMore(SkipSpaces(begin, end), end, integers_);
  if (!integers_.empty() && (at == end || *at != ',')) return at - begin;

  constexpr std::size_t kUsualDimensionMax = 4096;
  floats_.reserve(std::min(text.size() / 2, kUsualDimensionMax));
  for (const std::int64_t integer : integers_) floats_.push_back(static_cast<float>(integer));
  at = ReadMore(at, end, floats_);
  if (floats_.size() == integers_.size()) floats_.clear();
  return at - begin;
}

}  // namespace winnow::sql

// Intervals from text: "1 day 2 hours ago", "1-2 3 04:05:06" and "P1Y2M3DT4H".
#include <array>
#include <cmath>
#include <optional>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg::codec {
namespace {

// Just one of its sizes is set.
struct IntervalUnit {
  std::string_view names;  // With a space on either side of each.
  std::int64_t micros = 0;
  int days = 0;
  int months = 0;
};

constexpr auto kIntervalUnits = std::to_array<IntervalUnit>({
    {" us usec usecs usecond useconds microsecond microseconds ", 1},
    {" ms msec msecs msecond mseconds millisecond milliseconds ", 1000},
    {" s sec secs second seconds ", kMicrosPerSecond},
    {" m min mins minute minutes ", kMicrosPerMinute},
    {" h hr hrs hour hours ", kMicrosPerHour},
    {" d day days ", 0, 1},
    {" w week weeks ", 0, 7},
    {" mon mons month months ", 0, 0, 1},
    {" y yr yrs year years ", 0, 0, 12},
    {" dec decs decade decades ", 0, 0, 120},
    {" c cent century centuries ", 0, 0, 1200},
    {" mil mils millennium millennia ", 0, 0, 12'000},
});

const IntervalUnit* FindIntervalUnit(std::string_view name) {
  std::string spaced = fmt::format(" {} ", name);
  std::ranges::transform(spaced, spaced.begin(), FoldCase);
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (unit.names.find(spaced) != std::string_view::npos) return &unit;
  }
  return nullptr;
}

struct IntervalAmount {
  int sign = 1;
  std::int64_t whole = 0;
  double fraction = 0;
  bool has_point = false;
};

class IntervalParser {
 public:
  explicit IntervalParser(std::string_view text) : text_(text), rest_(Trim(text)) {}

  Result<Interval> Parse() {
    if (std::string_view word = rest_; TakeSign(word), SameWord(word, "infinity")) {
      return Unsupported("an infinite interval");
    }
    const bool is_valid = Take(rest_, 'P') ? TakeIsoParts() : TakeParts();
    if (!is_valid || used_ == 0 || !rest_.empty()) {
      return Raise("22007", "invalid input syntax for type interval: \"{}\"", text_);
    }
    const Interval interval = {static_cast<std::int64_t>(micros_), static_cast<std::int32_t>(days_),
                               static_cast<std::int32_t>(months_)};
    if (is_out_of_range_ || interval.micros != micros_ || interval.days != days_ ||
        interval.months != months_) {
      return Raise("22015", "interval field value out of range: \"{}\"", text_);
    }
    return is_ago_ ? NegateInterval(interval) : interval;
  }

 private:
  // These give false, or none, if the syntax is wrong.

  std::optional<IntervalAmount> TakeAmount() {
    IntervalAmount amount = {TakeSign(rest_) ? -1 : 1};
    SkipSpaces(rest_);
    const std::string_view whole = TakeWhile(rest_, IsDigit);
    amount.has_point = Take(rest_, '.');
    const std::string_view fraction =
        amount.has_point ? TakeWhile(rest_, IsDigit).substr(0, 15) : "";
    if (whole.empty() && fraction.empty()) return std::nullopt;
    if (whole.size() > 18) is_out_of_range_ = true;
    amount.whole = SaturatedNumber(whole);
    amount.fraction = static_cast<double>(SaturatedNumber(fraction)) /
                      std::pow(10.0, static_cast<double>(fraction.size()));
    return amount;
  }

  // Each unit may be used once.
  bool Add(const IntervalAmount& amount, std::string_view unit_name) {
    const IntervalUnit* unit = FindIntervalUnit(unit_name);
    if (unit == nullptr) return false;
    const unsigned bit = 1U << (unit - kIntervalUnits.data());
    if ((used_ & bit) != 0) return false;
    used_ |= bit;
    const __int128_t whole = __int128_t{amount.whole} * amount.sign;
    const double fraction = amount.fraction * amount.sign;
    months_ += whole * unit->months + (unit->months > 1 ? std::lrint(fraction * unit->months) : 0);
    const double days = fraction * (unit->months == 1 ? 30 : unit->days);
    days_ += whole * unit->days + static_cast<int>(days);
    micros_ += whole * unit->micros + std::llrint(fraction * static_cast<double>(unit->micros)) +
               std::llrint((days - std::trunc(days)) * kMicrosPerDay);
    return true;
  }

  // What follows the first colon of h:m, h:m:s or m:s.f.
  bool TakeClock(const IntervalAmount& first) {
    std::optional<IntervalAmount> second = TakeAmount();
    std::optional<IntervalAmount> third = IntervalAmount{};
    const bool has_third = Take(rest_, ':');
    if (has_third) third = TakeAmount();
    if (!second || !third || second->sign < 0 || third->sign < 0) return false;
    if (second->whole > 59 || third->whole > 60) is_out_of_range_ = true;
    second->sign = third->sign = first.sign;
    if (!has_third && second->has_point) return Add(first, "min") && Add(*second, "s");
    return Add(first, "h") && Add(*second, "min") && Add(*third, "s");
  }

  bool TakePart() {
    const std::optional<IntervalAmount> amount = TakeAmount();
    if (!amount) return false;
    if (Take(rest_, ':')) return TakeClock(*amount);
    if (Take(rest_, '-')) {
      const std::int64_t months = SaturatedNumber(TakeWhile(rest_, IsDigit));
      if (months > 11) is_out_of_range_ = true;
      return Add(*amount, "y") && Add({amount->sign, months}, "mon");
    }
    SkipSpaces(rest_);
    const std::string_view unit = TakeWhile(rest_, IsLetter);
    if (!unit.empty()) return Add(*amount, unit);
    // A bare number is seconds at the end, and days before a clock.
    if (rest_.empty()) return Add(*amount, "s");
    return rest_.find(':') != std::string_view::npos && Add(*amount, "d");
  }

  bool TakeParts() {
    Take(rest_, '@');
    for (;;) {
      TakeWhile(rest_, [](char letter) { return IsSpace(letter) || letter == ','; });
      is_ago_ = SameWord(rest_, "ago");
      if (is_ago_) rest_ = {};
      if (rest_.empty()) return true;
      if (!TakePart()) return false;
    }
  }

  bool TakeIsoParts() {
    for (bool is_clock = false; !rest_.empty(); rest_.remove_prefix(1)) {
      if (Take(rest_, 'T')) is_clock = true;
      const std::optional<IntervalAmount> amount = TakeAmount();
      const std::string_view units = is_clock ? "HMS" : "YMWD";
      if (!amount || rest_.empty() || units.find(rest_[0]) == std::string_view::npos) return false;
      if (!Add(*amount, rest_[0] == 'M' && !is_clock ? "mon" : rest_.substr(0, 1))) return false;
    }
    return true;
  }

  std::string_view text_;
  std::string_view rest_;
  __int128_t micros_ = 0;
  __int128_t days_ = 0;
  __int128_t months_ = 0;
  unsigned used_ = 0;  // A bit for each unit.
  bool is_ago_ = false;
  bool is_out_of_range_ = false;
};

}  // namespace

Result<Interval> IntervalOfText(std::string_view text) { return IntervalParser(text).Parse(); }

}  // namespace winnow::pg::codec

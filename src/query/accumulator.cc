#include "query/accumulator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "column/ordinal.h"
#include "expr/collation.h"
#include "query/binned_sum.h"
#include "query/fields.h"

namespace winnow {
namespace {

bool HasNulls(const Batch& values) {
  return values.size() != 0 && std::memchr(values.nulls.data(), 1, values.size()) != nullptr;
}

template <class State>
class StatesOf : public Accumulator {
 public:
  void Resize(std::size_t groups) final { states_.resize(groups); }
  [[nodiscard]] std::size_t bytes() const override { return states_.capacity() * sizeof(State); }

 protected:
  // Calls add(state, i) for each value that is not NULL.
  template <class AddOne>
  void AddEach(const Batch& values, const Members& members, AddOne add) {
    State* states = states_.data();
    const std::uint8_t* nulls = values.nulls.data();
    const std::span<const std::uint32_t> groups = members.groups;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (nulls[i] == 0) add(states[groups[i]], i);
    }
  }

  std::vector<State> states_;
};

class Counter final : public StatesOf<std::int64_t> {
 public:
  explicit Counter(bool counts_nulls) : counts_nulls_(counts_nulls) {}

  void Add(const Batch& values, const Members& members) override {
    std::int64_t* counts = states_.data();
    if (!counts_nulls_ && HasNulls(values)) {
      AddEach(values, members,
              [&](std::int64_t& count, std::size_t i) { count += members.weight(i); });
    } else if (!members.weights.empty()) {
      for (std::size_t i = 0; i < members.size(); ++i)
        counts[members.groups[i]] += members.weights[i];
    } else if (states_.size() == 1) {
      counts[0] += static_cast<std::int64_t>(members.size());
    } else {
      for (const std::uint32_t group : members.groups) ++counts[group];
    }
  }
  void Save(std::size_t group, std::string& out) const override {
    AppendPlain(states_[group], out);
  }
  void Merge(ByteReader& in) override { states_[0] += in.Get<std::int64_t>(); }
  Result<void> Finish(std::string& fields) override {
    AppendNumberField(std::exchange(states_[0], 0), fields);
    return {};
  }

 private:
  bool counts_nulls_;
};

struct IntegerTotal {
  __extension__ __int128 sum = 0;
  std::uint64_t count = 0;
};

class IntegerSummer final : public StatesOf<IntegerTotal> {
 public:
  explicit IntegerSummer(bool averages) : averages_(averages) {}

  void Add(const Batch& values, const Members& members) override {
    const std::int64_t* numbers = values.integers.data();
    if (states_.size() == 1 && members.weights.empty() && !HasNulls(values)) {
      return AddAll({numbers, members.size()}, states_[0]);
    }
    AddEach(values, members, [numbers, members](IntegerTotal& total, std::size_t i) {
      total.sum += Wide{numbers[i]} * std::int64_t{members.weight(i)};
      total.count += members.weight(i);
    });
  }
  void Save(std::size_t group, std::string& out) const override {
    AppendPlain(states_[group].sum, out);
    AppendPlain(states_[group].count, out);
  }
  void Merge(ByteReader& in) override {
    states_[0].sum += in.Get<Wide>();
    states_[0].count += in.Get<std::uint64_t>();
  }
  Result<void> Finish(std::string& fields) override {
    const auto [sum, count] = std::exchange(states_[0], {});
    if (count == 0) {
      AppendNullField(fields);
    } else if (averages_) {
      AppendNumberField(static_cast<double>(sum) / static_cast<double>(count), fields);
    } else if (static_cast<std::int64_t>(sum) == sum) {
      AppendNumberField(static_cast<std::int64_t>(sum), fields);
    } else {
      return Fail(ErrorCode::kInvalidInput, "the sum does not fit 64 bits");
    }
    return {};
  }

 private:
  using Wide = decltype(IntegerTotal::sum);

  // In halves, which need no carries and so vectorise.
  static void AddAll(std::span<const std::int64_t> numbers, IntegerTotal& total) {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::uint64_t negative = 0;
    for (const std::int64_t number : numbers) {
      const auto bits = static_cast<std::uint64_t>(number);
      low += bits & 0xffffffff;
      high += bits >> 32;
      negative += bits >> 63;
    }
    total.sum += Wide{low} + (Wide{high} << 32) - (Wide{negative} << 64);
    total.count += numbers.size();
  }

  bool averages_;
};

struct RealTotal {
  BinnedSum sum;
  std::uint64_t count = 0;
};

class RealSummer final : public StatesOf<RealTotal> {
 public:
  explicit RealSummer(bool averages) : averages_(averages) {}

  void Add(const Batch& values, const Members& members) override {
    if (values.type == Type::kFloat && members.weights.empty() &&
        kRowsPerGroupMin * states_.size() <= members.size() && AddAsIntegers(values, members)) {
      return;
    }
    AddEach(values, members,
            [reals = values.reals.data(), members](RealTotal& total, std::size_t i) {
              total.sum.Add(reals[i], members.weight(i));
              total.count += members.weight(i);
            });
  }
  void Save(std::size_t group, std::string& out) const override {
    states_[group].sum.Save(out);
    AppendPlain(states_[group].count, out);
  }
  void Merge(ByteReader& in) override {
    states_[0].sum.Merge(in);
    states_[0].count += in.Get<std::uint64_t>();
  }
  Result<void> Finish(std::string& fields) override {
    const RealTotal total = std::exchange(states_[0], {});
    const double sum = total.sum.Total();
    if (!std::isfinite(sum)) return Fail(ErrorCode::kInvalidInput, "the sum does not fit a double");
    if (total.count == 0) {
      AppendNullField(fields);
    } else {
      AppendNumberField(averages_ ? sum / static_cast<double>(total.count) : sum, fields);
    }
    return {};
  }

 private:
  static constexpr std::size_t kRowsPerGroupMin = 4;

  struct Partial {
    std::int64_t sum = 0;
    std::int64_t count = 0;
  };

  // The power of two of which all these floats are multiples, if their sum fits 64 bits in that
  // unit.
  static std::optional<int> CommonUnit(std::span<const double> floats) {
    constexpr double kNone = std::numeric_limits<double>::max();
    constexpr int kFractionBits = 23;
    const double* values = floats.data();
    double most = 0;
    double least = kNone;
#pragma omp simd reduction(max : most) reduction(min : least) simdlen(8)
    for (std::size_t i = 0; i < floats.size(); ++i) {
      const double size = std::fabs(values[i]);
      const double above_zero = size == 0 ? kNone : size;
      most = most > size ? most : size;
      least = least < above_zero ? least : above_zero;
    }
    if (most == 0) return 0;
    const int unit = std::ilogb(least) - kFractionBits;
    const int bits = std::ilogb(most) + 1 - unit + static_cast<int>(std::bit_width(floats.size()));
    return bits <= 63 ? std::optional(unit) : std::nullopt;
  }

  // It is exact, so it changes no result. Says whether it could.
  bool AddAsIntegers(const Batch& values, const Members& members) {
    const std::span<const std::uint32_t> groups = members.groups;
    const double* reals = values.reals.data();
    const bool has_nulls = HasNulls(values);
    if (has_nulls) {
      zeroed_.resize(groups.size());
      for (std::size_t i = 0; i < groups.size(); ++i)
        zeroed_[i] = values.nulls[i] != 0 ? 0 : reals[i];
      reals = zeroed_.data();
    }
    const std::optional<int> unit = CommonUnit({reals, groups.size()});
    if (!unit) return false;
    // Neighbouring rows use different copies, so that each need not wait for the last one's store.
    const std::size_t copies = states_.size() <= 128 ? 4 : 1;
    partials_.assign(states_.size() * copies, {});
    Partial* partials = partials_.data();
    const double scale = std::ldexp(1, -*unit);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      Partial& partial = partials[groups[i] * copies + (i & (copies - 1))];
      partial.sum += static_cast<std::int64_t>(reals[i] * scale);
      ++partial.count;
    }
    for (std::size_t i = 0; i < groups.size() && has_nulls; ++i) {
      partials[groups[i] * copies].count -= values.nulls[i];
    }
    for (RealTotal& total : states_) {
      std::int64_t sum = 0;
      for (const Partial* end = partials + copies; partials != end; ++partials) {
        sum += partials->sum;
        total.count += partials->count;
      }
      total.sum.AddScaled(sum, *unit, 1);
    }
    return true;
  }

  bool averages_;
  std::vector<double> zeroed_;
  std::vector<Partial> partials_;
};

// The sums are exact, so values that are large and close together lose nothing.
struct Spread {
  BinnedSum sum;
  BinnedSum squares;
  std::uint64_t count = 0;
  bool overflowed = false;
};

class Deviation final : public StatesOf<Spread> {
 public:
  void Add(const Batch& values, const Members& members) override {
    const bool is_real = HoldingOf(values.type) == Holding::kReal;
    AddEach(values, members, [&](Spread& spread, std::size_t i) {
      const double value = is_real ? values.reals[i] : static_cast<double>(values.integers[i]);
      spread.overflowed |= std::abs(value) > kMagnitudeMax;
      if (spread.overflowed) return;
      spread.sum.Add(value, members.weight(i));
      AddProduct(value, value, members.weight(i), spread.squares);
      spread.count += members.weight(i);
    });
  }
  void Save(std::size_t group, std::string& out) const override {
    states_[group].sum.Save(out);
    states_[group].squares.Save(out);
    AppendPlain(states_[group].count, out);
    AppendPlain(states_[group].overflowed, out);
  }
  void Merge(ByteReader& in) override {
    states_[0].sum.Merge(in);
    states_[0].squares.Merge(in);
    states_[0].count += in.Get<std::uint64_t>();
    states_[0].overflowed |= in.GetFlag();
  }
  Result<void> Finish(std::string& fields) override {
    Spread spread = std::exchange(states_[0], {});
    if (spread.overflowed)
      return Fail(ErrorCode::kInvalidInput, "the deviation does not fit a double");
    if (spread.count == 0) {
      AppendNullField(fields);
      return {};
    }
    // With the sum as count * mean + rest, the squares about the mean are those about 0 less
    // count * mean^2 + 2 * mean * rest + rest^2 / count.
    const auto count = static_cast<double>(spread.count);
    const double mean = spread.sum.Total() / count;
    AddProduct(-mean, count, 1, spread.sum);
    const double rest = spread.sum.Total();
    AddProduct(-(mean * mean), count, 1, spread.squares);
    AddProduct(-std::fma(mean, mean, -(mean * mean)), count, 1, spread.squares);
    AddProduct(-mean, rest, 2, spread.squares);
    const double squares = std::max(spread.squares.Total() - rest * rest / count, 0.0);
    AppendNumberField(count == 1 ? 0 : std::sqrt(squares / (count - 1)), fields);
    return {};
  }

 private:
  static constexpr double kMagnitudeMax = 1e140;

  static void AddProduct(double a, double b, std::uint32_t times, BinnedSum& sum) {
    const double rounded = a * b;
    sum.Add(rounded, times);
    sum.Add(std::fma(a, b, -rounded), times);
  }
};

// A real is kept as its ordinal.
class NumberExtreme final : public StatesOf<std::optional<std::int64_t>> {
 public:
  NumberExtreme(bool is_least, bool is_real) : is_least_(is_least), is_real_(is_real) {}

  void Add(const Batch& values, const Members& members) override {
    AddEach(values, members, [&](std::optional<std::int64_t>& best, std::size_t i) {
      // The two zeros tie, and which came first must not show.
      Offer(is_real_ ? OrdinalOfReal(Type::kDouble, values.reals[i] + 0.0) : values.integers[i],
            best);
    });
  }
  void Save(std::size_t group, std::string& out) const override {
    states_[group] ? AppendNumberField(*states_[group], out) : AppendNullField(out);
  }
  void Merge(ByteReader& in) override {
    if (in.GetFlag()) Offer(in.Get<std::int64_t>(), states_[0]);
  }
  Result<void> Finish(std::string& fields) override {
    std::optional<std::int64_t>& best = states_[0];
    if (best && is_real_) best = OrderFloatBits(*best);
    Save(0, fields);
    best.reset();
    return {};
  }

 private:
  void Offer(std::int64_t number, std::optional<std::int64_t>& best) const {
    if (!best || (is_least_ ? number < *best : number > *best)) best = number;
  }

  bool is_least_;
  bool is_real_;
};

// Strings that the collation makes equal are told apart by their bytes.
class BytesExtreme final : public StatesOf<std::optional<std::string>> {
 public:
  BytesExtreme(bool is_least, Collation collation) : is_least_(is_least), collation_(collation) {}

  [[nodiscard]] std::size_t bytes() const override { return StatesOf::bytes() + string_bytes_; }
  void Add(const Batch& values, const Members& members) override {
    AddEach(values, members,
            [&](std::optional<std::string>& best, std::size_t i) { Offer(values.bytes[i], best); });
  }
  void Save(std::size_t group, std::string& out) const override {
    states_[group] ? AppendBytesField(*states_[group], out) : AppendNullField(out);
  }
  void Merge(ByteReader& in) override {
    if (in.GetFlag()) Offer(AsText(in.Take(in.Get<std::uint32_t>())), states_[0]);
  }
  Result<void> Finish(std::string& fields) override {
    Save(0, fields);
    states_[0].reset();
    return {};
  }

 private:
  void Offer(std::string_view text, std::optional<std::string>& best) {
    if (best) {
      int order = CompareStrings(text, *best, collation_);
      if (order == 0 && collation_ != Collation::kBinary) order = text.compare(*best);
      if (is_least_ ? order >= 0 : order <= 0) return;
      string_bytes_ -= best->capacity();
    }
    best = text;
    string_bytes_ += best->capacity();
  }

  bool is_least_;
  Collation collation_;
  std::size_t string_bytes_ = 0;
};

}  // namespace

Type Aggregate::type() const {
  if (kind <= Kind::kCountDistinct) return Type::kInt;
  if (kind == Kind::kConcat) return Type::kString;
  if (kind == Kind::kMin || kind == Kind::kMax) return argument.type;
  return kind == Kind::kSum && HoldingOf(argument.type) == Holding::kInteger ? Type::kInt
                                                                             : Type::kDouble;
}

std::unique_ptr<Accumulator> Accumulator::For(Aggregate::Kind kind, Type argument,
                                              Collation collation) {
  using enum Aggregate::Kind;
  const Holding holding = HoldingOf(argument);
  if (kind == kCountRows || kind == kCount) return std::make_unique<Counter>(kind == kCountRows);
  if (kind == kSum || kind == kAverage) {
    if (holding == Holding::kReal) return std::make_unique<RealSummer>(kind == kAverage);
    return std::make_unique<IntegerSummer>(kind == kAverage);
  }
  if (kind == kDeviation) return std::make_unique<Deviation>();
  if (holding == Holding::kBytes) return std::make_unique<BytesExtreme>(kind == kMin, collation);
  return std::make_unique<NumberExtreme>(kind == kMin, holding == Holding::kReal);
}

}  // namespace winnow

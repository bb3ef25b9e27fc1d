// pgvector's functions and operators of vector, halfvec and sparsevec. As there, a distance is
// summed in floats and finished in doubles. The sums are those of the engine's searches.
#include "sql/postgres/types/vectors.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/order.h"
#include "vector/dispatch.h"

namespace winnow::pg::builtin {
namespace {

// Two vectors of one length. Of sparse ones, the places at which either has a value.
class VectorPair {
 public:
  Result<void> Load(In in) {
    if (in.types[0].id != TypeId::kSparsevec) {
      left = FloatsOf(in.bytes(0), left_copy_);
      right = FloatsOf(in.bytes(1), right_copy_);
      return CheckSameDimensions(in.types[0].id, left.size(), right.size());
    }
    const SparseView a(in.bytes(0));
    const SparseView b(in.bytes(1));
    left_copy_.clear();
    right_copy_.clear();
    for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
      const bool takes_a = j == b.size() || (i < a.size() && a[i].index <= b[j].index);
      const bool takes_b = i == a.size() || (j < b.size() && b[j].index <= a[i].index);
      left_copy_.push_back(takes_a ? a[i++].value : 0);
      right_copy_.push_back(takes_b ? b[j++].value : 0);
    }
    left = left_copy_;
    right = right_copy_;
    return CheckSameDimensions(TypeId::kSparsevec, a.dimensions(), b.dimensions());
  }

  std::span<const float> left;
  std::span<const float> right;

 private:
  std::vector<float> left_copy_;
  std::vector<float> right_copy_;
};

double KernelSum(RowsKernel kernel, std::span<const float> left, std::span<const float> right) {
  const float* row = right.data();
  float sum = 0;
  if (!left.empty()) kernel(left.data(), &row, 1, left.size(), &sum);
  return sum;
}

double SquaredL2Of(const VectorPair& pair) {
  return KernelSum(BestKernels().squared_l2, pair.left, pair.right);
}
double L2Of(const VectorPair& pair) { return std::sqrt(SquaredL2Of(pair)); }
double DotOf(const VectorPair& pair) { return KernelSum(BestKernels().dot, pair.left, pair.right); }
double NegatedDotOf(const VectorPair& pair) { return -DotOf(pair); }

double CosineOf(const VectorPair& pair) {
  if (pair.left.empty()) return NAN;
  const Kernels& kernels = BestKernels();
  const float* row = pair.right.data();
  float dot = 0;
  float squared_norm = 0;
  kernels.dot_and_norm(pair.left.data(), &row, 1, pair.left.size(), &dot, &squared_norm);
  const double squared_norms = KernelSum(kernels.dot, pair.left, pair.left) * squared_norm;
  return 1 - std::clamp(dot / std::sqrt(squared_norms), -1.0, 1.0);
}

// In lanes, which the compiler can keep in one register.
double L1Of(const VectorPair& pair) {
  std::array<float, 8> lanes = {};
  const std::size_t whole = pair.left.size() / lanes.size() * lanes.size();
  for (std::size_t at = 0; at < whole; at += lanes.size()) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      lanes[i] += std::fabs(pair.left[at + i] - pair.right[at + i]);
    }
  }
  float sum = 0;
  for (const float lane : lanes) sum += lane;
  for (std::size_t i = whole; i < pair.left.size(); ++i)
    sum += std::fabs(pair.left[i] - pair.right[i]);
  return sum;
}

template <double (*kDistance)(const VectorPair&)>
Out VectorDistance(In in) {
  auto& pair = in.scratch.Get<VectorPair>();
  WINNOW_TRY(pair.Load(in));
  return Value::Double(kDistance(pair));
}

template <class Operation>
Out CombineVectors(In in) {
  auto& pair = in.scratch.Get<VectorPair>();
  WINNOW_TRY(pair.Load(in));
  std::vector<float> values(pair.left.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = Operation()(pair.left[i], pair.right[i]);
    if (in.result.id == TypeId::kHalfvec) values[i] = RoundToHalf(values[i]);
    if (std::isinf(values[i])) return FloatOverflow();
    const bool is_product = std::is_same_v<Operation, std::multiplies<>>;
    if (is_product && values[i] == 0 && pair.left[i] != 0 && pair.right[i] != 0) {
      return FloatUnderflow();
    }
  }
  return Value::Vector(values);
}

Out JoinVectors(In in) {
  std::string bytes = std::string(in.bytes(0)).append(in.bytes(1));
  WINNOW_TRY(CheckDimensions(in.result.id, static_cast<std::int64_t>(DimensionsOf(bytes))));
  return Value::OfBytes(Type::kVector, std::move(bytes));
}

// Of a sparse one, those that are not zero.
std::vector<float> ValuesOfVector(In in) {
  if (in.types[0].id != TypeId::kSparsevec) return Unpack<float>(in.bytes(0));
  const SparseView sparse(in.bytes(0));
  std::vector<float> values(sparse.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = sparse[i].value;
  return values;
}

double NormOfValues(std::span<const float> values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return std::sqrt(sum);
}

Out VectorNorm(In in) { return Value::Double(NormOfValues(ValuesOfVector(in))); }
Out VectorDimensions(In in) { return Count(DimensionsOf(in.bytes(0))); }

Out NormalizeVector(In in) {
  std::vector<float> values = ValuesOfVector(in);
  const double norm = NormOfValues(values);
  for (float& value : values) value = norm > 0 ? static_cast<float>(value / norm) : 0;
  if (in.result.id != TypeId::kSparsevec) return MakeVector(in.result.id, values);
  const SparseView sparse(in.bytes(0));
  std::vector<SparseEntry> entries(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) entries[i] = {sparse[i].index, values[i]};
  return MakeSparsevec(sparse.dimensions(), std::move(entries));
}

Out QuantizeVector(In in) {
  BitBuilder bits;
  for (const float value : ValuesOfVector(in)) bits.Add(value > 0);
  return bits.Finish();
}

Out Subvector(In in) {
  const auto dimensions = static_cast<std::int64_t>(DimensionsOf(in.bytes(0)));
  const std::int64_t begin = std::max<std::int64_t>(in.integer(1) - 1, 0);
  const std::int64_t end = std::min(in.integer(1) - 1 + in.integer(2), dimensions);
  WINNOW_TRY(CheckDimensions(in.result.id, end - begin));
  const std::string_view part =
      in.bytes(0).substr(begin * sizeof(float), (end - begin) * sizeof(float));
  return Value::OfBytes(Type::kVector, std::string(part));
}

Out CompareVectors(In in) {
  return Value::Int(std::clamp(Compare(in.types[0], in.arguments[0], in.arguments[1]), -1, 1));
}

// Each is there for halfvec too, and the first kSparseRoutineCount for sparsevec.
constexpr std::size_t kSparseRoutineCount = 9;
constexpr auto kRoutinesOfVector = std::to_array<Routine>({
    {"<->", "vector vector -> float8", VectorDistance<L2Of>, Meaning::kL2Distance},
    {"<#>", "vector vector -> float8", VectorDistance<NegatedDotOf>, Meaning::kNegatedInnerProduct},
    {"<=>", "vector vector -> float8", VectorDistance<CosineOf>, Meaning::kCosineDistance},
    {"<+>", "vector vector -> float8", VectorDistance<L1Of>, Meaning::kL1Distance},
    {"l2_distance", "vector vector -> float8", VectorDistance<L2Of>, Meaning::kL2Distance},
    {"inner_product", "vector vector -> float8", VectorDistance<DotOf>, Meaning::kInnerProduct},
    {"cosine_distance", "vector vector -> float8", VectorDistance<CosineOf>,
     Meaning::kCosineDistance},
    {"l1_distance", "vector vector -> float8", VectorDistance<L1Of>, Meaning::kL1Distance},
    {"l2_normalize", "vector -> vector", NormalizeVector},
    {"+", "vector vector -> vector", CombineVectors<std::plus<>>},
    {"-", "vector vector -> vector", CombineVectors<std::minus<>>},
    {"*", "vector vector -> vector", CombineVectors<std::multiplies<>>},
    {"||", "vector vector -> vector", JoinVectors},
    {"vector_dims", "vector -> int4", VectorDimensions},
    {"binary_quantize", "vector -> bit", QuantizeVector},
    {"subvector", "vector int4 int4 -> vector", Subvector},
});

constexpr auto kRoutinesOfOneVectorType = std::to_array<Routine>({
    {"vector_norm", "vector -> float8", VectorNorm},
    {"l2_norm", "halfvec -> float8", VectorNorm},
    {"l2_norm", "sparsevec -> float8", VectorNorm},
    {"vector_cmp", "vector vector -> int4", CompareVectors},
    {"halfvec_cmp", "halfvec halfvec -> int4", CompareVectors},
    {"sparsevec_cmp", "sparsevec sparsevec -> int4", CompareVectors},
    {"vector_l2_squared_distance", "vector vector -> float8", VectorDistance<SquaredL2Of>},
    {"halfvec_l2_squared_distance", "halfvec halfvec -> float8", VectorDistance<SquaredL2Of>},
    {"sparsevec_l2_squared_distance", "sparsevec sparsevec -> float8", VectorDistance<SquaredL2Of>},
    {"vector_negative_inner_product", "vector vector -> float8", VectorDistance<NegatedDotOf>},
    {"halfvec_negative_inner_product", "halfvec halfvec -> float8", VectorDistance<NegatedDotOf>},
    {"sparsevec_negative_inner_product", "sparsevec sparsevec -> float8",
     VectorDistance<NegatedDotOf>},
});

constexpr auto kVectorRoutines = [] {
  std::array<Routine,
             2 * kRoutinesOfVector.size() + kSparseRoutineCount + kRoutinesOfOneVectorType.size()>
      all;
  auto* next = std::ranges::copy(kRoutinesOfOneVectorType, all.data()).out;
  for (const TypeId id : {TypeId::kVector, TypeId::kHalfvec, TypeId::kSparsevec}) {
    const std::size_t count =
        id == TypeId::kSparsevec ? kSparseRoutineCount : kRoutinesOfVector.size();
    for (const Routine& routine : std::span(kRoutinesOfVector).first(count)) {
      *next++ = routine.Replacing(TypeId::kVector, id);
    }
  }
  return all;
}();

}  // namespace

Family VectorRoutines() { return kVectorRoutines; }

}  // namespace winnow::pg::builtin

#include "query/distance_function.h"

#include "expr/binding.h"
#include "expr/kernel.h"
#include "query/knn.h"
#include "vector/distance.h"

namespace winnow {
namespace {

// Its arguments are the column, the other vector, the metric and the offset.
std::unique_ptr<Kernel> MakeDistance(const Expression& call) {
  const DistanceFrom from(static_cast<Metric>(call.arguments[2].constant.integer()),
                          call.arguments[1].constant.floats());
  const auto offset = static_cast<float>(call.arguments[3].constant.real());
  return RowKernel([from, offset](Operands in, std::size_t row, Batch& out) {
    // Those of an indexed column are aligned.
    const std::array rows = {reinterpret_cast<const float*>(in[0].bytes(row).data())};
    float distance = 0;
    from.To(rows, &distance);
    out.reals[row] = offset + distance;
  });
}

constexpr Function kDistanceFunction = {
    .name = "distance", .result = Type::kFloat, .make_kernel = MakeDistance, .operands_max = 1};

}  // namespace

Result<Expression> DistanceOf(const Schema& schema, std::size_t column,
                              std::span<const float> vector, float offset) {
  WINNOW_TRY(CheckQueryVector(schema.columns[column], vector));
  const auto metric = static_cast<std::int64_t>(schema.columns[column].index->metric);
  return build::Finish(
      build::CallOf(kDistanceFunction, build::List(Expression::Input(column, Type::kVector),
                                                   Expression::Constant(Value::Vector(vector)),
                                                   Expression::Constant(Value::Int(metric)),
                                                   Expression::Constant(Value::Float(offset)))));
}

}  // namespace winnow

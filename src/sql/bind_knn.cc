#include "sql/bind_knn.h"

#include "expr/format.h"
#include "expr/parse.h"
#include "sql/columns.h"

namespace winnow::sql {
namespace {

bool IsList(const Node& node) {
  return node.parenthesized || node.kind == Node::Kind::kIntegers ||
         node.kind == Node::Kind::kRow || node.value.type() == Type::kVector;
}

Result<void> BindOption(Binder& binder, const Node& option, KnnCall& call) {
  const std::string_view name = option.name();
  const Node& given = option.arguments[0];
  SearchOptions& options = call.clause.options;
  if (name == "oversampling") {
    WINNOW_ASSIGN(Value value, binder.Constant(given));
    WINNOW_ASSIGN(value, binder.Within(option, ConvertValue(std::move(value), Type::kDouble)));
    if (value.is_null()) return binder.FailAt(option, "it must be a number");
    options.oversampling = value.real();
    return {};
  }
  const bool is_switch =
      name == "rescore" || name == "fullscan" || name == "prefilter" || name == "early_termination";
  if (!is_switch && name != "k" && name != "ef") {
    return Fail(ErrorCode::kUnsupported, "knn() has no option {}", QuotedExcerpt(name));
  }
  WINNOW_ASSIGN(const std::uint64_t number, binder.Count(given, name));
  if (is_switch && number > 1) return binder.FailAt(option, "it must be 0 or 1");
  if (name == "k") {
    if (call.k) return binder.FailAt(option, "k is given twice");
    call.k = number;
  }
  // To Manticore, 0 is the default.
  if (name == "ef" && number != 0) {
    if (number > std::numeric_limits<std::uint32_t>::max()) {
      return binder.FailAt(option, "it is too large");
    }
    options.ef = static_cast<std::uint32_t>(number);
  }
  if (name == "rescore") options.rescore = number == 1;
  if (name == "fullscan") options.exact = number == 1;
  if (name == "prefilter") call.prefilter = number == 1;
  // early_termination=0 asks for what the walk does anyway: it goes on until its beam is done.
  return {};
}

Result<Value> VectorOfRow(const Context& context, const TableView& table, std::size_t column,
                          const Value& key) {
  Query query;
  query.keys = {key};
  query.outputs.push_back(Expression::Input(column, Type::kVector));
  const QueryContext shared = context.for_queries();
  WINNOW_ASSIGN(const std::unique_ptr<Cursor> cursor,
                Cursor::Open(table, std::move(query), shared));
  RowBatch rows;
  for (bool more = true; more && rows.rows == 0;) {
    WINNOW_ASSIGN(more, cursor->Next(rows));
  }
  if (rows.rows != 0 && rows.columns[0]->nulls[0] == 0) return rows.columns[0]->Get(0);
  return Fail(ErrorCode::kInvalidInput, "the row with id {} {}", QuotedExcerpt(ToText(key)),
              rows.rows == 0 ? "does not exist" : "has no vector");
}

// Text is a vector if it can be one of this column's, and otherwise a key if it can be that.
Result<Value> VectorOf(Binder& binder, const Node& target, const TableView& table, KnnCall& call) {
  const Column& column = table.schema().columns[call.clause.column];
  const Column& key = table.schema().key_column();
  WINNOW_ASSIGN(Value value, binder.ConstantFor(Type::kVector, target));
  if (value.is_null()) return Fail(ErrorCode::kInvalidInput, "the vector is NULL");
  if (IsList(target) || value.type() == Type::kVector) return ToVector(std::move(value));
  if (value.type() == Type::kString) {
    Result<Value> vector = ToVector(value);
    if (vector && vector->floats().size() == column.index->dimension) return vector;
    if (key.type != Type::kString && !ParseInteger(value.bytes())) return vector;
  }
  WINNOW_ASSIGN(call.key, ConvertFor(key, std::move(value)));
  return VectorOfRow(binder.context(), table, call.clause.column, *call.key);
}

}  // namespace

Result<KnnCall> BindKnn(Binder& binder, const Node& node, const TableView& table) {
  KnnCall call;
  std::span<const Node> arguments = node.arguments;
  std::span<const Node> options;
  if (!arguments.empty() && arguments.back().kind == Node::Kind::kOptions) {
    options = arguments.back().arguments;
    arguments = arguments.first(arguments.size() - 1);
  }
  if (arguments.size() != 2 && (arguments.size() != 3 || IsList(arguments[1]))) {
    return binder.FailAt(node, "expected knn(column, [k,] (vector) or id [, {ef=..., ...}])");
  }

  WINNOW_ASSIGN(const Expression searched, binder.Bind(arguments[0]));
  if (searched.kind != Expression::Kind::kInput || searched.type != Type::kVector ||
      !table.schema().columns[searched.input].index) {
    return binder.FailAt(arguments[0], "knn() needs a float_vector column with knn_type='hnsw'");
  }
  const Column& column = table.schema().columns[searched.input];
  call.clause.column = searched.input;
  call.clause.distance_offset = column.index->metric == Metric::kInnerProduct ? 1 : 0;

  if (arguments.size() == 3) {
    WINNOW_ASSIGN(call.k, binder.Count(arguments[1], "k"));
  }
  for (const Node& option : options) WINNOW_TRY(BindOption(binder, option, call));
  if (call.k == 0U) return binder.FailAt(node, "k must be at least 1");
  call.clause.options.rescore |= call.clause.options.exact;

  const Result<Value> vector = VectorOf(binder, arguments.back(), table, call);
  if (!vector) return FailWithin(vector.error(), "knn() on column '{}'", column.name);
  const std::span<const float> floats = vector->floats();
  if (floats.size() != column.index->dimension) {
    return Fail(ErrorCode::kInvalidInput,
                "knn() on column '{}': the vector's dimension is {}, and the column's is {}",
                column.name, floats.size(), column.index->dimension);
  }
  call.clause.vector.assign(floats.begin(), floats.end());
  return call;
}

}  // namespace winnow::sql

#include "sql/select.h"

#include "base/guarded.h"
#include "expr/build.h"
#include "sql/bind_select.h"
#include "sql/listing.h"

namespace winnow::sql {
namespace {

std::vector<ResultColumn> ProfileColumns() {
  std::vector<ResultColumn> columns = {{"part", Type::kString}, {"plan", Type::kString}};
  for (const char* name :
       {"rows", "examined", "matched", "nodes_expanded", "codes_scored", "vectors_read", "bytes"}) {
    columns.push_back({name, Type::kInt});
  }
  columns.push_back({"time_ms", Type::kDouble});
  return columns;
}

Row ProfileRow(std::string part, Value plan, const PartProfile& work, Value time) {
  Row row = {Value::String(std::move(part)), std::move(plan)};
  for (const std::uint64_t count :
       {work.rows, work.rows_examined, work.rows_matched, work.search.nodes_expanded,
        work.search.codes_scored, work.search.vectors_read, work.bytes_read}) {
    row.push_back(Value::Int(static_cast<std::int64_t>(count)));
  }
  row.push_back(std::move(time));
  return row;
}

Listing ListProfile(const QueryProfile& profile, Duration time) {
  Listing listing{ProfileColumns(), {}};
  PartProfile total;
  for (const PartProfile& part : profile) {
    listing.rows.push_back(
        ProfileRow(part.segment == 0 ? "tail" : fmt::format("segment {}", part.segment),
                   Value::String(std::string(NameOf(part.plan))), part, {}));
    total.rows += part.rows;
    total.rows_examined += part.rows_examined;
    total.rows_matched += part.rows_matched;
    total.search += part.search;
    total.bytes_read += part.bytes_read;
  }
  const auto microseconds = std::chrono::round<std::chrono::microseconds>(time).count();
  listing.rows.push_back(
      ProfileRow("total", {}, total, Value::Double(static_cast<double>(microseconds) / 1000)));
  return listing;
}

// The same rows, counted.
Query CountOf(const Query& query) {
  Query count;
  count.filter = query.filter;
  count.knn = query.knn;
  count.aggregates.push_back({Aggregate::Kind::kCountRows, {}});
  count.outputs.push_back(Expression::Input(0, Type::kInt));
  return count;
}

class QueryStream final : public RowStream {
 public:
  QueryStream(const Context& context, Duration start)
      : handle_(context.handle),
        meta_(context.session.meta),
        clock_(context.clock()),
        shared_(context.for_queries()),
        start_(start) {}
  ~QueryStream() override {
    cursor_.reset();
    counter_.reset();
    handle_.EndStatement();
  }

  Result<void> Open(TableView table, BoundSelect bound, bool explain) {
    explain_ = explain;
    columns_ = explain ? ProfileColumns() : std::move(bound.columns);
    if (bound.k_is_lowered) lowered_k_ = bound.query.knn->options.k;
    if (bound.wants_total) {
      WINNOW_ASSIGN(counter_, Cursor::Open(table, CountOf(bound.query), shared_));
    }
    WINNOW_ASSIGN(cursor_, Cursor::Open(std::move(table), std::move(bound.query), shared_));
    meta_ = {.found = {0, false}};
    return {};
  }

  [[nodiscard]] const std::vector<ResultColumn>& columns() const override { return columns_; }

  Result<bool> Next(RowBatch& rows) override {
    return Guarded([&]() -> Result<bool> {
      WINNOW_TRY(shared_.stop.Check());
      WINNOW_ASSIGN(const bool more, has_rows_left_ ? NextRows(rows) : NextCount(rows));
      meta_.time = clock_.Elapsed() - start_;
      if (!explain_) return more;
      rows.rows = 0;
      if (more) return true;
      profile_ = StreamOf(ListProfile(cursor_->profile(), meta_.time));
      return profile_->Next(rows);
    });
  }

 private:
  Result<bool> NextRows(RowBatch& rows) {
    WINNOW_ASSIGN(has_rows_left_, cursor_->Next(rows));
    meta_.rows_sent += rows.rows;
    meta_.found = cursor_->matches();
    if (meta_.found.rows == lowered_k_) meta_.found.exact = false;
    return has_rows_left_ || (counter_ && !meta_.found.exact);
  }

  Result<bool> NextCount(RowBatch& rows) {
    WINNOW_ASSIGN(const bool more, counter_->Next(rows));
    if (rows.rows != 0)
      meta_.found = {static_cast<std::uint64_t>(rows.columns[0]->integers[0]), true};
    rows.rows = 0;
    return more;
  }

  SessionHandle& handle_;
  Meta& meta_;
  const Clock& clock_;
  const QueryContext shared_;
  const Duration start_;
  std::vector<ResultColumn> columns_;
  bool explain_ = false;
  bool has_rows_left_ = true;
  std::optional<std::uint64_t> lowered_k_;
  std::unique_ptr<Cursor> cursor_;
  std::unique_ptr<Cursor> counter_;  // For a total that the rows' query may stop short of.
  std::unique_ptr<RowStream> profile_;
};

Result<std::unique_ptr<RowStream>> SelectConstants(const Context& context, const Select& select) {
  if (select.explain) return Fail(ErrorCode::kInvalidInput, "EXPLAIN ANALYZE needs a FROM");
  WINNOW_ASSIGN(BoundSelect bound, BindSelect(context, select, nullptr));
  const Query& query = bound.query;
  WINNOW_ASSIGN(const Value passes,
                query.filter ? build::ConstantValue(*query.filter) : Value::Bool(true));
  Listing listing{std::move(bound.columns), {}};
  if (passes.integer() != 0 && query.offset == 0 && query.limit != 0U) {
    Row& row = listing.rows.emplace_back();
    for (const Expression& output : query.outputs) {
      WINNOW_ASSIGN(row.emplace_back(), build::ConstantValue(output));
    }
  }
  return StreamOf(std::move(listing));
}

}  // namespace

Result<std::unique_ptr<RowStream>> RunSelect(const Context& context, const Select& select) {
  if (select.from.table.empty()) return SelectConstants(context, select);
  const Duration start = context.clock().Elapsed();
  WINNOW_ASSIGN(TableView table, context.Read(select.from.table));
  WINNOW_ASSIGN(BoundSelect bound, BindSelect(context, select, &table));
  if (bound.time_ms_max != 0) {
    context.handle.stop().LimitTime(context.clock(), std::chrono::milliseconds(bound.time_ms_max));
  }
  auto stream = std::make_unique<QueryStream>(context, start);
  WINNOW_TRY(stream->Open(std::move(table), std::move(bound), select.explain));
  return stream;
}

Result<std::vector<ResultColumn>> ColumnsOf(const Context& context, const Select& select) {
  if (select.explain) return ProfileColumns();
  if (select.from.table.empty()) return DescribeSelect(context, select, nullptr);
  WINNOW_ASSIGN(const TableView table, context.Read(select.from.table));
  return DescribeSelect(context, select, &table);
}

}  // namespace winnow::sql

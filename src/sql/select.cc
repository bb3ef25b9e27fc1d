#include "sql/select.h"

#include "base/guarded.h"
#include "sql/bind_select.h"
#include "sql/cache_controls.h"
#include "sql/show.h"
#include "table/unfinished.h"

namespace winnow::sql {
namespace {

std::vector<ResultColumn> ProfileColumns() {
  std::vector<ResultColumn> columns = {{"part", Type::kString}, {"plan", Type::kString}};
  for (const char* name :
       {"rows", "examined", "matched", "nodes_expanded", "codes_scored", "vectors_read", "postings",
        "bytes", "reads", "disk_bytes", "waits", "depth"}) {
    columns.push_back({name, Type::kInt});
  }
  columns.push_back({"time_ms", Type::kDouble});
  return columns;
}

Row ProfileRow(std::string part, Value plan, const PartProfile& work, Value time) {
  const ReadCounts& reads = work.reads.counts;
  Row row = {Value::String(std::move(part)), std::move(plan)};
  for (const std::uint64_t count :
       {work.rows, work.rows_examined, work.rows_matched, work.search.nodes_expanded,
        work.search.codes_scored, work.search.vectors_read, work.postings, reads.bytes, reads.reads,
        reads.disk_bytes, reads.waits, reads.depth}) {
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
    total.postings += part.postings;
    total.reads.counts += part.reads.counts;
  }
  const auto microseconds = std::chrono::round<std::chrono::microseconds>(time).count();
  listing.rows.push_back(
      ProfileRow("total", {}, total, Value::Double(static_cast<double>(microseconds) / 1000)));
  return listing;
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
    if (is_open_) handle_.EndStatement();
  }

  Result<void> Open(TableView table, BoundSelect bound, bool explain) {
    explain_ = explain;
    columns_ = explain ? ProfileColumns() : std::move(bound.columns);
    if (bound.k_is_lowered) lowered_k_ = bound.query.knn[0].options.k;
    wants_total_ = bound.wants_total;
    facets_ = std::move(bound.facets);
    shared_.threads_max = bound.threads_max;
    if (wants_total_ || !facets_.empty()) {
      table_ = table;
      rows_ = OverRowsOf(bound.query, {});
    }
    Meta meta{.found = {0, false}, .facets = facets_.size()};
    if (bound.query.text || bound.defers_total) {
      meta.deferred.emplace(table, bound.query, bound.defers_total);
    }
    WINNOW_ASSIGN(cursor_, Cursor::Open(std::move(table), std::move(bound.query), shared_));
    meta_ = std::move(meta);
    is_open_ = true;
    return {};
  }

  [[nodiscard]] bool has_next_set() const override { return facets_begun_ < facets_.size(); }

  Result<void> NextSet() override {
    if (!has_next_set()) return RowStream::NextSet();
    return Guarded([&]() -> Result<void> {
      BoundSelect& facet = facets_[facets_begun_++];
      if (!explain_) columns_ = std::move(facet.columns);
      cursor_.reset();
      WINNOW_ASSIGN(cursor_,
                    Cursor::Open(table_, OverRowsOf(rows_, std::move(facet.query)), shared_));
      has_rows_left_ = true;
      return {};
    });
  }

  [[nodiscard]] const std::vector<ResultColumn>& columns() const override { return columns_; }

  Result<bool> Next(RowBatch& rows) override {
    Result<bool> more = Step(rows);
    return more ? more : Fail(handle_.NoteFailure(std::move(more.error())));
  }

 private:
  Result<bool> Step(RowBatch& rows) {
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

  Result<bool> NextRows(RowBatch& rows) {
    WINNOW_ASSIGN(has_rows_left_, cursor_->Next(rows));
    if (rows.rows != 0 && !explain_) ShowJsonAsStored(rows);
    if (facets_begun_ != 0) return has_rows_left_;
    meta_.rows_sent += rows.rows;
    meta_.found = cursor_->matches();
    if (meta_.found.rows == lowered_k_) meta_.found.exact = false;
    return has_rows_left_ || (wants_total_ && !meta_.found.exact);
  }

  void ShowJsonAsStored(RowBatch& rows) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Batch& json = *rows.columns[i];
      if (json.type != Type::kJson || !columns_[i].is_json) continue;
      Batch& text = json_texts_[i];
      text.type = Type::kString;
      text.nulls = json.nulls;
      text.bytes = json.bytes;
      rows.columns[i] = &text;
    }
  }

  Result<bool> NextCount(RowBatch& rows) {
    if (counter_ == nullptr) {
      WINNOW_ASSIGN(counter_, Cursor::Open(table_, CountOf(rows_), shared_));
    }
    WINNOW_ASSIGN(const bool more, counter_->Next(rows));
    if (rows.rows != 0)
      meta_.found = {static_cast<std::uint64_t>(rows.columns[0]->integers[0]), true};
    rows.rows = 0;
    return more;
  }

  SessionHandle& handle_;
  Meta& meta_;
  const Clock& clock_;
  QueryContext shared_;
  const Duration start_;
  std::vector<ResultColumn> columns_;
  bool is_open_ = false;  // From then on the statement ends with it.
  bool explain_ = false;
  bool has_rows_left_ = true;
  std::optional<std::uint64_t> lowered_k_;
  std::unique_ptr<Cursor> cursor_;
  TableView table_;  // These two are for the queries that follow the first.
  Query rows_;
  bool wants_total_ = false;
  std::unique_ptr<Cursor> counter_;  // For a total that the rows' query may stop short of.
  std::vector<BoundSelect> facets_;
  std::size_t facets_begun_ = 0;
  std::unique_ptr<RowStream> profile_;
  std::map<std::size_t, Batch> json_texts_;  // By result column.
};

TableView ViewOf(const Listing& listing) {
  TableView view;
  view.definition = std::make_shared<TableDefinition>(TableDefinition{0, {}, SchemaOf(listing)});
  return view;
}

// With no FROM, there is one row of no columns.
Result<std::unique_ptr<RowStream>> SelectInMemory(const Context& context, const Select& select) {
  if (select.explain) return Fail(ErrorCode::kInvalidInput, "EXPLAIN ANALYZE needs a stored table");
  Listing source{{}, {Row()}};
  if (select.is_of_catalog) {
    WINNOW_ASSIGN(source, ListCatalog(context, select.from.table));
  }
  const TableView view = ViewOf(source);
  WINNOW_ASSIGN(BoundSelect bound,
                BindSelect(context, select, select.is_of_catalog ? &view : nullptr));
  const Query& query = bound.query;
  if (query.grouping || !bound.facets.empty()) {
    return Fail(ErrorCode::kUnsupported, "aggregates need a stored table");
  }
  if (query.filter) WINNOW_TRY(Filter(source, *query.filter));
  WINNOW_TRY(Sort(source, query.order));
  std::vector<Row>& rows = source.rows;
  rows.erase(rows.begin(), rows.begin() + std::min<std::uint64_t>(query.offset, rows.size()));
  rows.resize(std::min<std::uint64_t>(query.limit.value_or(rows.size()), rows.size()));
  Listing result{std::move(bound.columns), {}};
  WINNOW_ASSIGN(result.rows, Project(std::move(source), query.outputs));
  return StreamOf(std::move(result));
}

}  // namespace

Result<std::unique_ptr<RowStream>> RunSelect(const Context& context, const Select& select) {
  if (CallsCacheControl(select)) {
    WINNOW_ASSIGN(const Select called, RunCacheControls(context, select, false));
    return SelectInMemory(context, called);
  }
  if (select.from.table.empty() || select.is_of_catalog) return SelectInMemory(context, select);
  const Duration start = context.clock().Elapsed();
  WINNOW_ASSIGN(TableView table, context.Read(select.from.table));
  if (IsUnfinished(table.schema())) {
    return Fail(ErrorCode::kInvalidInput,
                "index '{}' is still being filled; FT.INFO says how far it is", select.from.table);
  }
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
  if (CallsCacheControl(select)) {
    WINNOW_ASSIGN(const Select called, RunCacheControls(context, select, true));
    return DescribeSelect(context, called, nullptr);
  }
  if (select.from.table.empty()) return DescribeSelect(context, select, nullptr);
  TableView table;
  if (select.is_of_catalog) {
    WINNOW_ASSIGN(const Listing listing, ListCatalog(context, select.from.table));
    table = ViewOf(listing);
  } else {
    WINNOW_ASSIGN(table, context.Read(select.from.table));
  }
  return DescribeSelect(context, select, &table);
}

}  // namespace winnow::sql

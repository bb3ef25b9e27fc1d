#include "store/import.h"

#include "store/live_transaction.h"
#include "table/bulk_load.h"
#include "table/constrained.h"

namespace winnow {
namespace {

Schema SchemaOfVectors(const VectorIndex& index) {
  Schema schema;
  schema.key_source = KeySource::kSerial;
  schema.columns.resize(2);
  schema.columns[0].name = "id";
  schema.columns[0].nullable = false;
  schema.columns[1].name = "embedding";
  schema.columns[1].type = Type::kVector;
  schema.columns[1].index = index;
  return schema;
}

Result<Table> OpenOrCreate(LiveTransaction& transaction, std::string_view name,
                           std::size_t dimension, const IndexOptions& options) {
  WINNOW_ASSIGN(Table table, transaction.LockTableName(name));
  if (table == nullptr) {
    WINNOW_ASSIGN(const VectorIndex index, ResolveVectorIndex(std::nullopt, dimension, options));
    return transaction.CreateTable(name, SchemaOfVectors(index));
  }
  if (table->schema.notes.contains(kDefinitionNote) || table->schema.keeper != Keeper::kUsers) {
    return Fail(
        ErrorCode::kInvalidInput,
        "it was made by FT.CREATE or in PostgreSQL's dialect, so takes no bare vectors; the "
        "latter takes them with --vectors, beside a file of rows");
  }
  WINNOW_ASSIGN(const std::size_t place, FindSoleVectorColumn(table->schema));
  WINNOW_TRY(ResolveVectorIndex(table->schema.columns[place].index, dimension, options));
  for (const Column& column : table->schema.columns) {
    if (!column.index && &column != &table->schema.key_column()) {
      WINNOW_TRY(CheckValue(column, column.fill));
    }
  }
  return table;
}

using Loader = std::function<Result<LoadedSegments>(const Workshop&, const Schema&, std::int64_t)>;

Loader CountingUp(const SegmentMaker& make) {
  return [&make](const Workshop& workshop, const Schema& schema,
                 std::int64_t first_id) -> Result<LoadedSegments> {
    LoadedSegments loaded{{}, first_id - 1};
    WINNOW_ASSIGN(loaded.segments, make(workshop, schema, first_id));
    for (const Segment& segment : loaded.segments) loaded.largest_key += segment.rows;
    return loaded;
  };
}

// `transaction` has the table to itself, and ends here.
Result<void> Load(Core& core, LiveTransaction& transaction, const Table& table, ThreadPool& pool,
                  const Progress& progress, const Loader& load) {
  std::int64_t next_id = table->schema.key_source == KeySource::kClock ? 1 : 0;
  if (const SharedTable live = core.sequencer.Newest().catalog->Find(table->id)) {
    if (core.checkpointer.manifest()->FlushedOf(*live) < live->activity->last_write) {
      WINNOW_TRY(
          Await([&](Done done) { core.maintenance.Request(table->id, {}, std::move(done)); }));
    }
    next_id = std::max(next_id, live->activity->next_serial.load());
  }

  std::optional<FileClaims> claims(std::in_place, *core.folder);
  Workshop workshop = core.tools().WorkshopFor(table->schema, *claims, pool);
  if (progress) workshop.progress = progress;
  WINNOW_ASSIGN(LoadedSegments loaded, load(workshop, table->schema, next_id));
  if (!loaded.segments.empty()) {
    WINNOW_TRY(core.folder->CheckRoom(core.options.disk_reserve_bytes));
    const Result<void> named = core.folder->files().SyncFolder(core.folder->path());
    if (!named) return core.sequencer.StopWrites(named.error());
    WINNOW_TRY(transaction.Attach(table, std::move(loaded.segments), loaded.largest_key));
  }
  Result<void> committed = Await([&](Done done) { transaction.Commit(std::move(done)); });
  if (committed || !core.sequencer.CheckWritable()) claims->Keep();
  if (committed) committed = core.sequencer.Sync(core.sequencer.Newest().at);
  WINNOW_TRY(committed);
  claims.reset();
  // The rows are safe in any case; this only spares the next start from reading the log.
  std::ignore = core.checkpointer.Checkpoint(table->id);
  return {};
}

// Waits for the locks that `open` takes.
Result<Table> AwaitTable(LiveTransaction& transaction, const std::function<Result<Table>()>& open) {
  Table table;
  const auto statement = [&]() -> Result<void> {
    WINNOW_ASSIGN(table, open());
    return {};
  };
  WINNOW_TRY(Await([&](Done done) { transaction.Run(statement, std::move(done)); }));
  return table;
}

}  // namespace

Result<ImportedRows> Import(Core& core, std::string_view name, VectorSource& source,
                            const IndexOptions& options, ThreadPool& pool,
                            const Progress& progress) {
  WINNOW_TRY(core.sequencer.CheckWritable());
  WINNOW_TRY(CheckName("table", name));
  const auto transaction = std::make_shared<LiveTransaction>(core, Isolation::kReadCommitted);
  const Result<Table> table = AwaitTable(
      *transaction, [&] { return OpenOrCreate(*transaction, name, source.dimension(), options); });
  if (!table) {
    return FailWithin(table.error(), "cannot import {} into table '{}'", source.name(), name);
  }

  ImportedRows imported;
  const auto make = [&](const Workshop& workshop, const Schema& schema,
                        std::int64_t first_id) -> Result<std::vector<Segment>> {
    BulkLoad load{.schema = schema,
                  .column = schema.columns[*FindSoleVectorColumn(schema)],
                  .first_id = first_id,
                  .codebooks = {},
                  .segment_rows_max = core.options.segment_rows_max};
    if (const SharedTable live = core.sequencer.Newest().catalog->Find((*table)->id)) {
      load.codebooks = live->Codebooks(load.column.id);
    }
    WINNOW_ASSIGN(std::vector<Segment> segments, WriteSegments(workshop, load, source));
    imported.first_id = first_id;
    for (const Segment& segment : segments) {
      imported.count += segment.rows;
      imported.index_bytes += segment.files().index_bytes();
      imported.codes = segment.vectors[0].codebook->Describe();
    }
    return segments;
  };
  WINNOW_TRY(Load(core, *transaction, *table, pool, progress, CountingUp(make)));
  return imported;
}

Result<void> Append(Core& core, std::string_view name, ThreadPool& pool, const SegmentMaker& make) {
  WINNOW_TRY(core.sequencer.CheckWritable());
  const auto transaction = std::make_shared<LiveTransaction>(core, Isolation::kReadCommitted);
  WINNOW_ASSIGN(const Table table,
                AwaitTable(*transaction, [&] { return transaction->LockTableName(name); }));
  if (table == nullptr) return core.sequencer.Newest().catalog->NoSuchTable(name);
  if (table->schema.key_column().type != Type::kInt) {
    return Fail(ErrorCode::kInvalidInput, "the key of table '{}' is not an integer", name);
  }
  return Load(core, *transaction, table, pool, {}, CountingUp(make));
}

Result<std::uint64_t> ImportRows(Store& store, std::string_view name, const Schema& schema,
                                 ChunkSource& source, ThreadPool& pool, const Progress& progress) {
  const auto transaction = std::static_pointer_cast<LiveTransaction>(store.Begin());
  Core& core = transaction->core();
  WINNOW_TRY(core.sequencer.CheckWritable());
  WINNOW_ASSIGN(const Table table, AwaitTable(*transaction, [&]() -> Result<Table> {
                  WINNOW_ASSIGN(const Table existing, transaction->LockTableName(name));
                  return existing != nullptr ? existing : transaction->CreateTable(name, schema);
                }));
  std::uint64_t rows = 0;
  const auto load = [&](const Workshop& workshop, const Schema&,
                        std::int64_t first_id) -> Result<LoadedSegments> {
    const Snapshot newest = core.sequencer.Newest();
    SharedTable live = newest.catalog->Find(table->id);
    if (live == nullptr) live = std::make_shared<LiveTable>(LiveTable{table, {}});
    const TableView before = ViewOf(live, newest.at);
    WINNOW_ASSIGN(
        LoadedSegments loaded,
        WriteChunks(workshop, {*live, before, first_id, core.options.segment_rows_max}, source));
    for (const Segment& segment : loaded.segments) rows += segment.rows;
    return loaded;
  };
  WINNOW_TRY(Load(core, *transaction, table, pool, progress, load));
  return rows;
}

}  // namespace winnow

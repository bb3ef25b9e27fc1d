#include "store/import.h"

#include "store/live_transaction.h"
#include "table/bulk_load.h"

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
  WINNOW_ASSIGN(const std::size_t place, FindSoleVectorColumn(table->schema));
  WINNOW_TRY(ResolveVectorIndex(table->schema.columns[place].index, dimension, options));
  for (const Column& column : table->schema.columns) {
    if (!column.index && &column != &table->schema.key_column()) {
      WINNOW_TRY(CheckValue(column, column.fill));
    }
  }
  return table;
}

}  // namespace

Result<ImportedRows> Import(Core& core, std::string_view name, VectorSource& source,
                            const IndexOptions& options, ThreadPool& pool,
                            const Progress& progress) {
  WINNOW_TRY(core.sequencer.CheckWritable());
  WINNOW_TRY(CheckName("table", name));
  const auto transaction = std::make_shared<LiveTransaction>(core, Isolation::kReadCommitted);
  Table table;
  const auto open = [&]() -> Result<void> {
    WINNOW_ASSIGN(table, OpenOrCreate(*transaction, name, source.dimension(), options));
    return {};
  };
  if (const auto opened = Await([&](Done done) { transaction->Run(open, std::move(done)); });
      !opened) {
    return FailWithin(opened.error(), "cannot import {} into table '{}'", source.name(), name);
  }
  const Schema& schema = table->schema;
  BulkLoad load{.schema = schema,
                .column = schema.columns[*FindSoleVectorColumn(schema)],
                .first_id = schema.key_source == KeySource::kClock ? 1 : 0,
                .codebooks = {},
                .segment_rows_max = core.options.segment_rows_max};
  if (const SharedTable live = core.sequencer.Newest().catalog->Find(table->id)) {
    if (core.checkpointer.manifest()->FlushedOf(*live) < live->activity->last_write) {
      WINNOW_TRY(
          Await([&](Done done) { core.maintenance.Request(table->id, {}, std::move(done)); }));
    }
    load.first_id = std::max(load.first_id, live->activity->next_serial.load());
    load.codebooks = live->Codebooks(load.column.id);
  }

  std::optional<FileClaims> claims(std::in_place, *core.folder);
  const Workshop workshop{
      .shelf = core.folder->shelf(),
      .name_file = [&](FileRole role) { return claims->Name(role); },
      .pool = pool,
      .progress = progress ? progress : [](std::string_view, std::uint64_t, std::uint64_t) {},
      .graph_nodes_min = core.options.graph_nodes_min,
      .reading = schema.background_reading()};
  WINNOW_ASSIGN(std::vector<Segment> segments, WriteSegments(workshop, load, source));
  ImportedRows imported;
  imported.first_id = load.first_id;
  for (const Segment& segment : segments) {
    imported.count += segment.rows;
    imported.index_bytes += segment.files().index_bytes();
    imported.codes = segment.vectors[0].codebook->Describe();
  }
  if (!segments.empty()) {
    const Result<void> named = core.folder->files().SyncFolder(core.folder->path());
    if (!named) return core.sequencer.StopWrites(named.error());
    const std::int64_t last_key = load.first_id + static_cast<std::int64_t>(imported.count) - 1;
    WINNOW_TRY(transaction->Attach(table, std::move(segments), last_key));
  }
  Result<void> committed = Await([&](Done done) { transaction->Commit(std::move(done)); });
  if (committed || !core.sequencer.CheckWritable()) claims->Keep();
  if (committed) committed = core.sequencer.Sync(core.sequencer.Newest().at);
  WINNOW_TRY(committed);
  claims.reset();
  // The rows are safe in any case; this only spares the next start from reading the log.
  std::ignore = core.checkpointer.Checkpoint(table->id);
  return imported;
}

}  // namespace winnow

#include "store/recovery.h"

#include "store/write_batch.h"

namespace winnow {
namespace {

Result<SharedTable> OpenTable(const Shelf& shelf, const TableEntry& entry,
                              const MemoryBudget& memory) {
  auto table = std::make_shared<LiveTable>();
  table->definition = entry.definition;
  table->activity->next_serial = entry.next_serial;
  for (const SegmentEntry& stored : entry.segments) {
    WINNOW_ASSIGN(Segment segment, Segment::Open(shelf, stored.files));
    WINNOW_TRY(segment.CheckFits(entry.definition->schema));
    auto generation = std::make_shared<Generation>();
    if (stored.changes) {
      WINNOW_ASSIGN(const CheckedFile file,
                    CheckedFile::Open(shelf.files, stored.changes->PathIn(shelf.folder),
                                      Generation::kFormat, 1, stored.changes->seal));
      WINNOW_ASSIGN(*generation, Generation::Read(file, entry.definition->schema, segment.rows));
    }
    table->AddSegment(std::move(segment), std::make_shared<Changes>(memory, std::move(generation)))
        .changes_file = stored.changes;
  }
  return table;
}

// Whether the rows that `table`, which may be null, has so far can be read under `next`.
bool MayReplace(const LiveTable* table, TableId id, const TableDefinition& next) {
  if (next.id != id) return false;
  if (table == nullptr) return true;
  const Schema& before = table->definition->schema;
  const auto shape_of = [](const Column& column) {
    return std::tuple(column.type, column.index ? column.index->dimension : 0,
                      column.analyzer.has_value());
  };
  const auto follows = [&](const Column& column) {
    const std::optional<std::size_t> place = before.Find(column.id);
    return !place || shape_of(before.columns[*place]) == shape_of(column);
  };
  const auto expiry_of = [](const Schema& schema) {
    return schema.expiry ? schema.columns[*schema.expiry].id : 0;
  };
  return next.schema.key_column().id == before.key_column().id &&
         expiry_of(next.schema) == expiry_of(before) &&
         std::ranges::all_of(next.schema.columns, follows);
}

// Leaves out what the manifest has: changes of the catalog up to its own sequence number, and each
// table's writes up to the one that it flushed. Adds the files of attached segments to `needed`.
Result<void> Replay(const LoggedBatch& batch, const Manifest& manifest, const Shelf& shelf,
                    BatchApplier& applier, std::vector<StoredFile>& needed) {
  const auto malformed = [] { return Fail(ErrorCode::kDamaged, "the record is malformed"); };
  const Sequence sequence = batch.sequence;
  for (ByteReader in(batch.bytes); !in.finished();) {
    StoredOperation stored = StoredOperation::Read(in, batch);
    if (!in.ok()) return malformed();
    const SharedTable table = applier.catalog()->Find(stored.table);
    Operation operation;
    operation.kind = stored.kind;
    if (operation.changes_catalog()) {
      if (sequence <= manifest.sequence) continue;
      if ((table == nullptr) != (stored.kind == Operation::Kind::kCreate)) return malformed();
      if (stored.definition && !MayReplace(table.get(), stored.table, *stored.definition))
        return malformed();
      operation.table = stored.definition ? stored.definition : table->definition;
    } else {
      const auto entry = manifest.tables.find(stored.table);
      if (table == nullptr) continue;  // It was dropped later.
      if (entry != manifest.tables.end() && sequence <= entry->second.flushed) continue;
      for (const SegmentFiles& segment : stored.segments) {
        for (const StoredFile& file : segment.All()) needed.push_back(file);
      }
      WINNOW_ASSIGN(operation, std::move(stored).Resolve(table->definition, shelf));
    }
    WINNOW_TRY(applier.Apply(operation));
  }
  return {};
}

// Closed tails are about to be flushed. Until then it is far quicker to scan their vectors than to
// have the first query encode them.
std::shared_ptr<const Catalog> WithoutCodesOfClosedTails(const Catalog& catalog) {
  auto next = std::make_shared<Catalog>(catalog);
  for (const auto& [id, table] : catalog.tables()) {
    auto edited = std::make_shared<LiveTable>(*table);
    const std::size_t closed = edited->parts.size() - (edited->tail_open ? 1 : 0);
    for (Part& part : std::span(edited->parts).first(closed)) part.tail_codes.clear();
    next->Set(std::move(edited));
  }
  return next;
}

}  // namespace

Result<Recovered> Recover(Folder& folder, const TailLimits& limits, bool read_only) {
  Recovered recovered;
  WINNOW_ASSIGN(recovered.manifest, folder.Open(read_only));
  const Manifest& manifest = recovered.manifest;
  auto stored = std::make_shared<Catalog>();
  stored->NoteId(manifest.last_table_id);
  for (const auto& [id, entry] : manifest.tables) {
    WINNOW_ASSIGN(SharedTable table, OpenTable(folder.shelf(), entry, limits.memory));
    stored->Set(std::move(table));
  }

  std::shared_ptr<const Catalog> catalog = std::move(stored);
  std::vector<StoredFile> needed = manifest.AllFiles();
  const auto apply = [&](const LoggedBatch& batch) -> Result<void> {
    BatchApplier applier(catalog, limits, batch.sequence);
    WINNOW_TRY(Replay(batch, manifest, folder.shelf(), applier, needed));
    catalog = applier.catalog();
    return {};
  };
  WINNOW_ASSIGN(recovered.log, ReadLog(folder, manifest, apply));
  recovered.snapshot = {catalog, recovered.log.last};
  if (read_only) return recovered;
  WINNOW_TRY(LoadDoubtful(folder, recovered.log));
  recovered.snapshot.catalog = WithoutCodesOfClosedTails(*catalog);

  // New records will take the numbers of the stray ones, which must never come back.
  for (const StoredFile& file : recovered.log.stray) {
    WINNOW_TRY(folder.files().Remove(file.PathIn(folder.path())));
  }
  if (!recovered.log.stray.empty()) WINNOW_TRY(folder.files().SyncFolder(folder.path()));
  WINNOW_ASSIGN(const std::vector<StoredFile> candidates, folder.ListUnclaimed());
  folder.RemoveUnneeded(candidates, needed);
  WINNOW_TRY(folder.spills().RemoveAll());
  return recovered;
}

}  // namespace winnow

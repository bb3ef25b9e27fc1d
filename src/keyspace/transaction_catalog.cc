// What a transaction does to whole databases and indexes.
#include "base/ascii.h"
#include "keyspace/key_transaction.h"

namespace winnow::keyspace {
namespace {

using Kind = Operation::Kind;

// A database with no more is indexed within FT.CREATE.
constexpr std::uint64_t kKeysFilledAtOnceMax = 256;

}  // namespace

Result<void> KeyTransaction::ChangeCatalog(Kind kind, const Table& table) {
  Operation& operation = draft_.operations.emplace_back();
  operation.kind = kind;
  operation.table = table;
  operation.key = Value::String(table->name);
  BatchApplier applier(snapshot_.catalog, tools_.store.limits(), snapshot_.at + 1);
  WINNOW_TRY(applier.Apply(operation));
  snapshot_.catalog = applier.catalog();
  has_writes_ = draft_.changes_catalog = true;
  return {};
}

Result<void> KeyTransaction::UpdateLayout() {
  WINNOW_ASSIGN(layout_, tools_.layouts.OfEdited(*snapshot_.catalog));
  return {};
}

Result<void> KeyTransaction::MakeTable(Db db) {
  if (layout_->databases[db].keys != nullptr) return {};
  WINNOW_TRY(ChangeCatalog(Kind::kCreate, NewKeyTable(tools_.store.NewTableId(), db)));
  return UpdateLayout();
}

Result<TableView> KeyTransaction::View(const Table& table) {
  draft_.reads_all = true;
  if (!has_writes_) return ViewOf(snapshot_.catalog->Find(table->id), snapshot_.at, now_);
  WINNOW_ASSIGN(KeyBatch batch, Prepare(false));
  Overlay overlay(tools_.store.limits());
  for (Operation& operation : batch.operations) {
    if (operation.table->id == table->id) WINNOW_TRY(overlay.Add(std::move(operation)));
  }
  WINNOW_ASSIGN(TableView view, overlay.View(table, snapshot_, snapshot_));
  view.expired_by = now_;
  return view;
}

Result<std::optional<TableView>> KeyTransaction::ViewKeys(Db db) {
  if (layout_->databases[db].keys == nullptr) return std::nullopt;
  WINNOW_ASSIGN(TableView view, View(layout_->databases[db].keys));
  return view;
}

Result<TableView> KeyTransaction::ViewIndex(const Index& index) { return View(index.table); }

Result<void> KeyTransaction::Empty(Db db) {
  const Database& database = layout_->databases[db];
  if (database.keys == nullptr) return {};
  for (const SharedIndex& index : database.indexes)
    WINNOW_TRY(ChangeCatalog(Kind::kDrop, index->table));
  WINNOW_TRY(ChangeCatalog(Kind::kDrop, database.keys));
  draft_.emptied |= 1U << db;
  draft_.reads_all = true;  // What it has read there can no longer be checked key by key.
  return UpdateLayout();
}

Result<void> KeyTransaction::Swap(Db first, Db second) {
  if (first == second) return {};
  draft_.reads_all = true;  // Its keys are known by other hashes from here on.
  for (const auto& [from, to] : {std::pair(first, second), std::pair(second, first)}) {
    const Table& keys = layout_->databases[from].keys;
    if (keys != nullptr) WINNOW_TRY(ChangeCatalog(Kind::kAlter, NewKeyTable(keys->id, to)));
    draft_.swapped |= 1U << from;
  }
  return UpdateLayout();
}

std::string KeyTransaction::TableNameFor(Db db, std::string_view index, TableId id) const {
  const auto is_free = [&](const std::string& name) {
    return CheckName("table", name) &&
           std::ranges::none_of(snapshot_.catalog->tables(), [&](const auto& other) {
             return SameWord(other.second->definition->name, name);
           });
  };
  std::string name = db == 0 ? std::string(index) : fmt::format("{}_db{}", index, db);
  if (!is_free(name)) name = fmt::format("{}_{}", name, id);
  while (!is_free(name)) name = fmt::format("index_{}", id++);
  return name;
}

Result<void> KeyTransaction::CreateIndex(Db db, const IndexSpec& spec) {
  if (layout_->databases[db].FindIndex(spec.name) != nullptr) {
    return Fail(ErrorCode::kExists, "Index {} in database {} already exists.", spec.name, db);
  }
  if (layout_->indexes >= kIndexesMax) {
    return Fail(ErrorCode::kInvalidInput, "there are {} indexes, and that is the limit",
                kIndexesMax);
  }
  WINNOW_TRY(Index::Define(spec, 0, {}, 0, false));
  for (const FieldSpec& field : spec.fields) {
    WINNOW_TRY(tools_.scans.limits.CheckDimensions(field.vector.dimension));
  }
  WINNOW_TRY(MakeTable(db));
  const Table keys = layout_->databases[db].keys;
  WINNOW_ASSIGN(TableView view, View(keys));
  const bool is_filling = !spec.skips_old_keys && view.live_rows() > kKeysFilledAtOnceMax;
  const TableId id = tools_.store.NewTableId();
  WINNOW_ASSIGN(const Table table,
                Index::Define(spec, id, TableNameFor(db, spec.name, id), keys->id, is_filling));
  WINNOW_TRY(ChangeCatalog(Kind::kCreate, table));
  WINNOW_TRY(UpdateLayout());
  if (spec.skips_old_keys || is_filling) return {};

  const SharedIndex index = layout_->databases[db].FindIndex(spec.name);
  WINNOW_ASSIGN(const ScanStep all, ScanKeys(std::move(view), {}, tools_.scans));
  for (const std::string& name : all.names) WINNOW_TRY(Backfill(db, name, *index));
  return {};
}

Result<void> KeyTransaction::DropIndex(const Index& index) {
  WINNOW_TRY(ChangeCatalog(Kind::kDrop, index.table));
  return UpdateLayout();
}

Result<void> KeyTransaction::EndBackfill(const Index& index) {
  if (snapshot_.catalog->Find(index.table->id) == nullptr) return {};
  WINNOW_TRY(ChangeCatalog(Kind::kAlter, index.Filled()));
  return UpdateLayout();
}

}  // namespace winnow::keyspace

#include "store/store.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace winnow {
namespace {

Result<void> CheckTableName(std::string_view name) {
  if (name.empty() || name.size() > kTableNameBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "a table's name has 1 to {} bytes, and this one has {}",
                kTableNameBytesMax, name.size());
  }
  if (Printable(name) != name) {
    return Fail(ErrorCode::kInvalidInput, "the table name '{}' has a control character",
                Printable(name));
  }
  return {};
}

Failure NoSuchTable(std::string_view name, const std::string& folder, const Manifest& manifest) {
  constexpr std::size_t kListedMax = 8;
  std::string known;
  std::size_t listed = 0;
  for (const auto& [other, table] : manifest.tables) {
    known += listed == 0 ? "; it has " : ", ";
    if (++listed > kListedMax) {
      known += "and more";
      break;
    }
    known += fmt::format("'{}'", other);
  }
  return Fail(ErrorCode::kNotFound, "{} has no table '{}'{}", folder, Printable(name), known);
}

}  // namespace

Result<std::unique_ptr<Store>> Store::Open(FileSystem& files, std::string folder,
                                           StoreOptions options) {
  if (folder.empty()) return Fail(ErrorCode::kInvalidInput, "the data folder's name is empty");
  while (folder.size() > 1 && folder.back() == '/') folder.pop_back();
  std::unique_ptr<Store> store(new Store(files, std::move(folder), options));
  WINNOW_TRY(store->Recover());
  return store;
}

Result<void> Store::Recover() {
  const auto has_manifest = [](const std::vector<std::string>& names) {
    return std::find(names.begin(), names.end(), kManifestName) != names.end();
  };
  const auto check_folder = [&]() -> Result<bool> {
    WINNOW_ASSIGN(const std::vector<std::string> names, files_.List(folder_));
    if (has_manifest(names)) return true;
    // The first manifest is written before any other file, so these are not garbage.
    if (std::any_of(names.begin(), names.end(), IsStoredFileName)) {
      return Fail(ErrorCode::kDamaged, "{} is damaged: it has segments but no {}", folder_,
                  kManifestName);
    }
    if (options_.read_only) return Fail(ErrorCode::kNotFound, "{} holds no database", folder_);
    return false;
  };

  // A reader looks before it locks too, so as to leave no lock file in a folder that is not ours.
  if (options_.read_only) {
    WINNOW_TRY(check_folder());
  } else {
    WINNOW_TRY(files_.CreateFolder(folder_));
  }
  auto lock =
      files_.Lock(folder_ + "/LOCK", options_.read_only ? LockMode::kShared : LockMode::kExclusive);
  if (!lock && lock.error().code == ErrorCode::kInUse) {
    return Fail(ErrorCode::kInUse, "{} is in use by another winnow; try again when that has ended",
                folder_);
  }
  WINNOW_ASSIGN(lock_, std::move(lock));

  WINNOW_ASSIGN(const bool exists, check_folder());
  if (exists) {
    WINNOW_ASSIGN(manifest_, ReadManifest(files_, folder_));
  }
  if (options_.read_only) return {};
  // The last writer may have died between replacing the manifest and syncing the folder.
  WINNOW_TRY(files_.SyncFolder(folder_));
  WINNOW_TRY(RemoveGarbage());
  if (exists) return {};
  WINNOW_TRY(StageManifest(files_, folder_, manifest_));
  return InstallManifest(files_, folder_);
}

Result<void> Store::RemoveGarbage() {
  std::set<std::string> live;
  for (const auto& [name, table] : manifest_.tables) {
    for (const SegmentFiles& segment : table.segments) {
      for (const StoredFile& file : segment.All()) live.insert(file.name());
    }
  }
  WINNOW_ASSIGN(const std::vector<std::string> names, files_.List(folder_));
  for (const std::string& name : names) {
    if (name == kNewManifestName || (IsStoredFileName(name) && !live.contains(name))) {
      WINNOW_TRY(files_.Remove(folder_ + "/" + name));
    }
  }
  return {};
}

Result<ImportedRows> Store::Import(std::string_view table, VectorSource& source,
                                   const IndexOptions& options, ThreadPool& pool,
                                   const Progress& progress) {
  if (options_.read_only) return Fail(ErrorCode::kInvalidInput, "{} is open read-only", folder_);
  WINNOW_TRY(CheckTableName(table));
  const std::scoped_lock turn(import_mutex_);
  if (failure_) return Fail(*failure_);
  WINNOW_TRY(RemoveGarbage());  // Of an import that failed and could not tidy up.

  Manifest next = manifest_;
  const Workshop workshop{
      .files = files_,
      .folder = folder_,
      .next_file_number = [&next] { return next.next_file_number++; },
      .pool = pool,
      .progress = progress ? progress : [](std::string_view, std::uint64_t, std::uint64_t) {}};
  Result<ImportedRows> staged = Stage(table, source, options, workshop, next);
  if (!staged) {
    std::ignore = RemoveGarbage();  // The first error is the one to report.
    return staged;
  }
  if (const Result<void> installed = InstallManifest(files_, folder_); !installed) {
    // Never retry: after a failed sync, nothing says which manifest the disk holds.
    failure_ =
        FailWithin(installed.error(),
                   "{} must be opened again, to see whether the last import took effect", folder_)
            .value();
    return Fail(*failure_);
  }
  const std::scoped_lock lock(mutex_);
  manifest_ = std::move(next);
  return staged;
}

Result<ImportedRows> Store::Stage(std::string_view name, VectorSource& source,
                                  const IndexOptions& options, const Workshop& workshop,
                                  Manifest& next) {
  const auto [found, is_new] = next.tables.try_emplace(std::string(name));
  TableEntry& table = found->second;
  const Result<Schema> schema = ResolveSchema(is_new ? std::nullopt : std::optional(table.schema),
                                              source.dimension(), options);
  if (!schema) {
    return FailWithin(schema.error(), "cannot import {} into table '{}'", source.name(), name);
  }
  table.schema = *schema;

  BulkLoad load{.schema = table.schema,
                .first_id = table.next_id,
                .codebook = nullptr,
                .segment_rows_max = options_.segment_rows_max};
  WINNOW_ASSIGN(load.codebook, CurrentCodebook(table));
  WINNOW_ASSIGN(const std::vector<WrittenSegment> segments, WriteSegments(workshop, load, source));
  ImportedRows imported;
  imported.first_id = table.next_id;
  for (const WrittenSegment& segment : segments) {
    table.segments.push_back(segment.files);
    table.next_id += segment.files.rows;
    imported.count += segment.files.rows;
    imported.index_bytes += segment.index_bytes;
    imported.codes = segment.codes;
  }
  WINNOW_TRY(StageManifest(files_, folder_, next));
  return imported;
}

// The newest that was learned. Segments too small for codes hold floats, and are passed over.
Result<std::shared_ptr<const Codebook>> Store::CurrentCodebook(const TableEntry& table) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = table.segments.size(); i-- > 0;) {
    WINNOW_ASSIGN(std::shared_ptr<const Codebook> codebook,
                  Segment::OpenCodebook(files_, folder_, table.segments[i], codebooks_));
    if (!codebook->holds_floats()) return codebook;
  }
  return nullptr;
}

Result<Snapshot> Store::TakeSnapshot(std::string_view table) {
  const std::scoped_lock lock(mutex_);
  const auto found = manifest_.tables.find(table);
  if (found == manifest_.tables.end()) return NoSuchTable(table, folder_, manifest_);
  Snapshot snapshot{.schema = found->second.schema, .segments = {}};
  for (const SegmentFiles& stored : found->second.segments) {
    std::shared_ptr<const Segment>& segment = open_[stored.vectors.number];
    if (segment == nullptr) {
      WINNOW_ASSIGN(Segment opened,
                    Segment::Open(files_, folder_, stored, snapshot.schema, codebooks_));
      segment = std::make_shared<const Segment>(std::move(opened));
    }
    snapshot.segments.push_back(segment);
  }
  return snapshot;
}

}  // namespace winnow

// The public API: it wires the engine to the operating system, and turns exceptions into errors.
#include "winnow/database.h"

#include <new>
#include <system_error>

#include "query/knn.h"
#include "store/store.h"

namespace winnow {
namespace {

// The standard library reports a lack of memory or of threads by throwing.
template <class Call>
auto Guarded(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return Fail(ErrorCode::kSystem, "out of memory");
  } catch (const std::system_error& error) {
    return Fail(ErrorCode::kSystem, "out of system resources: {}", error.what());
  }
}

}  // namespace

struct Searcher::State {
  explicit State(Snapshot table) : knn(std::move(table)) {}

  Knn knn;
};

Searcher::Searcher(std::unique_ptr<State> state) : state_(std::move(state)) {}
Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

Result<std::span<const Neighbor>> Searcher::Search(std::span<const float> query,
                                                   const SearchOptions& options) {
  return Guarded([&] { return state_->knn.Search(query, options); });
}

SearchWork Searcher::work() const { return state_->knn.work(); }

TableInfo Searcher::table() const {
  const Snapshot& table = state_->knn.table();
  TableInfo info;
  info.dimension = table.schema.dimension;
  info.metric = table.schema.metric;
  info.segments = table.segments.size();
  for (const std::shared_ptr<const Segment>& segment : table.segments) {
    info.rows += segment->vectors.rows();
    info.index_bytes += segment->index_bytes;
    info.codes = segment->codes.codebook->Describe();
  }
  info.raw_bytes = info.rows * info.dimension * sizeof(float);
  return info;
}

struct Database::State {
  std::size_t threads;
  std::unique_ptr<FileSystem> files;
  std::unique_ptr<Store> store;
};

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}
Database::Database(Database&&) noexcept = default;
Database& Database::operator=(Database&&) noexcept = default;
Database::~Database() = default;

Result<Database> Database::Open(const std::filesystem::path& folder, const OpenOptions& options) {
  return Guarded([&]() -> Result<Database> {
    auto state = std::make_unique<State>();
    WINNOW_ASSIGN(state->threads, ResolveThreads(options.threads));
    state->files = NewPosixFileSystem();
    WINNOW_ASSIGN(state->store,
                  Store::Open(*state->files, folder, {.read_only = options.read_only}));
    return Database(std::move(state));
  });
}

Result<ImportedRows> Database::Import(std::string_view table, VectorSource& source,
                                      const IndexOptions& options, const Progress& progress) {
  return Guarded([&] {
    ThreadPool pool(state_->threads);
    return state_->store->Import(table, source, options, pool, progress);
  });
}

Result<Searcher> Database::NewSearcher(std::string_view table) {
  return Guarded([&]() -> Result<Searcher> {
    WINNOW_ASSIGN(Snapshot snapshot, state_->store->TakeSnapshot(table));
    return Searcher(std::make_unique<Searcher::State>(std::move(snapshot)));
  });
}

}  // namespace winnow

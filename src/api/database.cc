// The public API: it wires the engine to the operating system, and turns exceptions into errors.
#include "winnow/database.h"

#include "base/guarded.h"
#include "query/neighbor_search.h"
#include "store/store.h"

namespace winnow {

struct Searcher::State {
  std::unique_ptr<NeighborSearch> search;
};

Searcher::Searcher(std::unique_ptr<State> state) : state_(std::move(state)) {}
Searcher::Searcher(Searcher&&) noexcept = default;
Searcher& Searcher::operator=(Searcher&&) noexcept = default;
Searcher::~Searcher() = default;

Result<std::span<const Neighbor>> Searcher::Search(std::span<const float> query,
                                                   const SearchOptions& options) {
  return Guarded([&] { return state_->search->Search(query, options); });
}

SearchWork Searcher::work() const { return state_->search->work(); }

TableInfo Searcher::table() const {
  const TableView& table = state_->search->table();
  const Column& column = state_->search->column();
  TableInfo info;
  info.rows = table.live_rows();
  info.dimension = column.index->dimension;
  info.metric = column.index->metric;
  info.raw_bytes = info.rows * info.dimension * sizeof(float);
  for (const PartView& part : table.parts) {
    if (part.segment() == nullptr) continue;
    ++info.segments;
    info.index_bytes += part.segment()->files().index_bytes();
    if (const SegmentVectors* vectors = part.segment()->FindVectors(column.id)) {
      info.codes = vectors->codebook->Describe();
    }
  }
  return info;
}

struct Database::State {
  ~State() {
    // Every import is durable already.
    if (store != nullptr) std::ignore = Guarded([&] { return store->Close(); });
  }

  std::size_t threads = 0;
  SystemRuntime runtime;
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
    WINNOW_ASSIGN(state->store, Store::Open(state->runtime.get(), folder,
                                            {.read_only = options.read_only, .merges = false}));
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
    WINNOW_ASSIGN(TableView view, state_->store->Read(table));
    auto state = std::make_unique<Searcher::State>();
    WINNOW_ASSIGN(state->search, NeighborSearch::Open(std::move(view)));
    return Searcher(std::move(state));
  });
}

}  // namespace winnow

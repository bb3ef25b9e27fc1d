// winnow, embedded: open a folder, import vectors, search them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "winnow/answers.h"
#include "winnow/import.h"
#include "winnow/options.h"
#include "winnow/result.h"

namespace winnow {

// Searches a table as it stood when the searcher was made. It holds one search's working memory,
// so keep it for many searches, and give each thread its own. It may outlive its Database.
class Searcher {
 public:
  Searcher(Searcher&&) noexcept;
  Searcher& operator=(Searcher&&) noexcept;
  ~Searcher();

  // The k nearest rows, or all rows if there are fewer: nearest first, and ties by id. The span is
  // valid until the next search.
  Result<std::span<const Neighbor>> Search(std::span<const float> query,
                                           const SearchOptions& options = {});

  // Of the last search.
  [[nodiscard]] SearchWork work() const;
  [[nodiscard]] TableInfo table() const;

 private:
  friend class Database;
  struct State;
  explicit Searcher(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

struct OpenOptions {
  // Any number of processes may read a folder at once, but a writer has it alone. A writer creates
  // the folder if it is missing.
  bool read_only = false;
  // How many threads an import uses. 0: one for each core that this process may run on.
  std::size_t threads = 0;
};

// A data folder, held until this object is destroyed. Any thread may call it.
class Database {
 public:
  static Result<Database> Open(const std::filesystem::path& folder,
                               const OpenOptions& options = {});

  Database(Database&&) noexcept;
  Database& operator=(Database&&) noexcept;
  ~Database();

  // Adds every vector of `source` to `table`, which is made if it is new. On success the rows
  // survive power loss; on failure none was added.
  Result<ImportedRows> Import(std::string_view table, VectorSource& source,
                              const IndexOptions& options = {}, const Progress& progress = {});

  // The first searcher of a table reads its codes and graphs into memory, if they fit in the
  // budget; later ones share them.
  Result<Searcher> NewSearcher(std::string_view table);

 private:
  struct State;
  explicit Database(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace winnow

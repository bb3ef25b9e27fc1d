// A segment's codes and edges, as searches read them: through the page cache, so that they need not
// fit in memory. Any thread may use these.
#pragma once

#include "base/lazy.h"
#include "vector/code_set.h"
#include "vector/graph.h"

namespace winnow {

class StoredCodes {
 public:
  // `map` is the file's, if the caller has it. Otherwise it is read on first use.
  static Result<std::shared_ptr<const StoredCodes>> Open(
      const std::shared_ptr<const CheckedFile>& file, const std::shared_ptr<PageCache>& cache,
      SharedCodebook codebook, std::size_t nodes, std::shared_ptr<const VectorColumn> column,
      std::optional<NodeMap> map = {});

  [[nodiscard]] const SharedCodebook& codebook() const { return codebook_; }
  [[nodiscard]] std::size_t nodes() const { return nodes_; }
  [[nodiscard]] const Section& records() const { return *records_; }
  [[nodiscard]] const Section& bounds() const { return *bounds_; }
  [[nodiscard]] const Section& squared_norms() const { return *squared_norms_; }
  [[nodiscard]] Result<const NodeMap*> map() const { return map_->Get(); }

  // A copy for a build, which takes no room in the cache and none of its locks.
  [[nodiscard]] Result<CodeSet> Load() const;

 private:
  SharedCodebook codebook_;
  std::size_t nodes_ = 0;
  std::shared_ptr<const VectorColumn> column_;
  std::unique_ptr<const Section> records_;
  std::unique_ptr<const Section> bounds_;
  std::unique_ptr<const Section> squared_norms_;
  std::optional<Lazy<NodeMap>> map_;
};

class StoredGraph {
 public:
  static Result<std::shared_ptr<const StoredGraph>> Open(std::shared_ptr<const CheckedFile> file,
                                                         std::shared_ptr<PageCache> cache,
                                                         std::size_t nodes);

  [[nodiscard]] std::size_t degree() const { return degree_; }
  // Of one node.
  [[nodiscard]] std::size_t slot_bytes() const { return degree_ * sizeof(std::uint32_t); }
  [[nodiscard]] const Section& slots() const { return *slots_; }

  // As StoredCodes::Load().
  [[nodiscard]] Result<Graph> Load() const;

 private:
  std::size_t nodes_ = 0;
  std::size_t degree_ = 0;
  std::unique_ptr<const Section> slots_;
};

}  // namespace winnow

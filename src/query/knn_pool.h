#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "winnow/answers.h"

namespace winnow {

class Knn;

// Lends the working memory of a search, which is large, and best used while still in the cache. Any
// thread may use it.
class KnnPool {
 public:
  KnnPool();
  ~KnnPool();

  std::unique_ptr<Knn> Take();
  void Return(std::unique_ptr<Knn> knn);

  // A running total, of the searches of all queries.
  void AddWork(const SearchWork& work);
  [[nodiscard]] SearchWork work() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Knn>> idle_;
  SearchWork work_;
};

}  // namespace winnow

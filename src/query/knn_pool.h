#pragma once

#include <memory>
#include <mutex>
#include <vector>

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

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Knn>> idle_;
};

}  // namespace winnow

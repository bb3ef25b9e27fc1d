#include "query/knn_pool.h"

#include "query/knn.h"

namespace winnow {

KnnPool::KnnPool() = default;
KnnPool::~KnnPool() = default;

std::unique_ptr<Knn> KnnPool::Take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Knn>();
  std::unique_ptr<Knn> knn = std::move(idle_.back());
  idle_.pop_back();
  return knn;
}

void KnnPool::Return(std::unique_ptr<Knn> knn) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(knn));
}

void KnnPool::AddWork(const SearchWork& work) {
  const std::scoped_lock lock(mutex_);
  work_ += work;
}

SearchWork KnnPool::work() const {
  const std::scoped_lock lock(mutex_);
  return work_;
}

}  // namespace winnow

#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace winnow {

// Keeps the k smallest of the values that it is offered.
template <class T, class Less = std::less<>>
class TopK {
 public:
  explicit TopK(std::size_t k = 1) : k_(k) {}

  // `k` must not be 0.
  void Reset(std::size_t k) {
    k_ = k;
    heap_.clear();
  }

  // Whether `value` was kept.
  bool Offer(const T& value) {
    if (full()) {
      if (!Less()(value, worst())) return false;
      std::pop_heap(heap_.begin(), heap_.end(), Less());
      heap_.pop_back();
    }
    heap_.push_back(value);
    std::push_heap(heap_.begin(), heap_.end(), Less());
    return true;
  }

  [[nodiscard]] bool full() const { return heap_.size() == k_; }
  [[nodiscard]] const T& worst() const { return heap_.front(); }

  // Smallest first. Nothing more may be offered until Reset().
  std::span<const T> Sort() {
    std::sort_heap(heap_.begin(), heap_.end(), Less());
    return heap_;
  }

 private:
  std::size_t k_;
  std::vector<T> heap_;
};

}  // namespace winnow

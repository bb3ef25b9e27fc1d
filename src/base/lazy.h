#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "base/result.h"

namespace winnow {

// A value that is loaded on first use. A load that fails is tried again at the next. Any thread may
// use it.
template <class T>
class Lazy {
 public:
  explicit Lazy(std::function<Result<T>()> load) : load_(std::move(load)) {}
  explicit Lazy(T value) : value_(std::move(value)), ready_(&*value_) {}

  Result<const T*> Get() const {
    if (const T* ready = ready_.load(std::memory_order_acquire)) return ready;
    const std::scoped_lock lock(mutex_);
    if (!value_) {
      WINNOW_ASSIGN(value_, load_());
      load_ = nullptr;
      ready_.store(&*value_, std::memory_order_release);
    }
    return &*value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::function<Result<T>()> load_;
  mutable std::optional<T> value_;
  mutable std::atomic<const T*> ready_ = nullptr;
};

}  // namespace winnow

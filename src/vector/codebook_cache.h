#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "vector/codebook.h"

namespace winnow {

// Lets segments that embed the same codebook share one copy. Any thread may use it.
class CodebookCache {
 public:
  // Null if `stored` is malformed.
  std::shared_ptr<const Codebook> Parse(Bytes stored);
  // `codebook`, or an equal one that came before it.
  SharedCodebook Share(SharedCodebook codebook);

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<const Codebook>> by_hash_;
};

}  // namespace winnow

#include "vector/codebook_cache.h"

namespace winnow {

std::shared_ptr<const Codebook> CodebookCache::Parse(Bytes stored) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_hash_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Codebook>& known = by_hash_[Hash(stored)];
  if (std::shared_ptr<const Codebook> shared = known.lock()) return shared;
  std::optional<Codebook> parsed = Codebook::Parse(stored);
  if (!parsed) return nullptr;
  auto shared = std::make_shared<const Codebook>(std::move(*parsed));
  known = shared;
  return shared;
}

SharedCodebook CodebookCache::Share(SharedCodebook codebook) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [hash, known] : by_hash_) {
    if (known.lock() == codebook) return codebook;
  }
  std::weak_ptr<const Codebook>& known = by_hash_[Hash(codebook->Serialize().bytes())];
  if (SharedCodebook shared = known.lock()) return shared;
  known = codebook;
  return codebook;
}

}  // namespace winnow

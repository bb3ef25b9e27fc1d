#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "keyspace/key_transaction.h"

namespace winnow::keyspace {

// Some keys, and whether any has been written since Committer::Watch() added it. One thread at a
// time may use it.
class WatchedKeys {
 public:
  [[nodiscard]] bool empty() const { return keys_.empty(); }
  // The transaction can then be committed only while the answer holds.
  Result<bool> AreUnchanged(KeyTransaction& transaction) const;

 private:
  friend class Committer;

  struct Watched {
    Db db;
    std::string name;
    std::optional<std::int64_t> expires;  // Unset if there was no such key.
  };

  std::vector<Watched> keys_;
  std::atomic<bool> is_broken_ = false;
};

inline Result<bool> WatchedKeys::AreUnchanged(KeyTransaction& transaction) const {
  if (is_broken_) return false;
  for (const Watched& key : keys_) {
    if (key.expires.value_or(kNever) <= transaction.now()) return false;
    WINNOW_TRY(transaction.Find(key.db, key.name));
  }
  return true;
}

}  // namespace winnow::keyspace

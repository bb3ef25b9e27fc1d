// The keyspace's part in a simulation: clients that write keys and make indexes, against a model.
//
// Each write is told its batch's number, so a snapshot must be just what the writes up to its own
// number give, in the keys and in every index.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "base/random.h"
#include "keyspace/keyspace.h"

namespace winnow {

struct KeyModel {
  struct Entry {
    keyspace::KeyKind kind = keyspace::KeyKind::kHash;
    std::int64_t expires = kNever;
    std::map<std::string, std::string> fields = {};  // A string has one, with no name.
  };
  struct Database {
    // Null if it has none, or that has expired.
    Entry* Find(const std::string& name, std::int64_t now);

    std::map<std::string, Entry> keys;
    std::set<std::string> indexes;
  };

  std::array<Database, 2> databases;
};

class KeyTraffic {
 public:
  // With `may_lose`, acknowledged writes may be gone.
  void Open(Store& store, bool may_lose);
  void Kill();

  void Act(Random& random);
  // It throws if the store and the model differ, and fails if the store cannot be read.
  Result<void> Compare();
  // Deletes everything.
  void Empty();

  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] bool is_filling() const;
  [[nodiscard]] std::uint64_t commits() const { return commits_; }

  using Effect = std::function<void(KeyModel&)>;

 private:
  using Work = std::function<Result<void>(keyspace::KeyTransaction&, std::vector<Effect>&)>;
  struct Committed {
    Sequence sequence;
    std::vector<Effect> effects;
  };
  struct Client {
    keyspace::KeyWrite write;
    std::vector<Effect> effects;
    bool is_busy = false;
  };

  void Submit(Client& client, const Work& work);

  std::unique_ptr<keyspace::Keyspace> keyspace_;
  std::array<Client, 4> clients_;
  std::deque<Committed> history_;
  Sequence acknowledged_ = 0;
  std::uint64_t commits_ = 0;
};

}  // namespace winnow

// One try at one step of a statement that changes definitions.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/syntax/tree.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/tables/results.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::define {

// A column's new values, from an expression over its table as that was.
struct Conversion {
  std::int16_t number = 0;
  std::string expression;
};

// A locked table as it is to become. Saving it works out, from how it differs from `before`, which
// hidden tables come and go and what its rows need.
struct Draft {
  SharedDefinition before;  // Null for a new table.
  Definition table;         // Its places are in `stored`.
  // Only ever added to. Those that `table` no longer names are left out when it is saved.
  std::vector<Column> stored;
  std::optional<Conversion> conversion;
  bool is_dropped = false;
  bool awaits_graphs = false;  // The commit's reply waits until they are built.

  [[nodiscard]] std::string stored_name() const { return StoredName(table.schema, table.name); }
  // Gives its place.
  std::size_t AddStored(Column column);
};

// What a step leaves for when it has been written.
struct Sequel {
  std::vector<Error> notices;
  std::list<std::unique_ptr<Job>> passes;  // Over rows. They run in this order.
  std::vector<std::string> optimized;      // Tables, by the engine's names.
};

// It lives within one call of Transaction::Run(), and so may be thrown away and made again.
class Edit {
 public:
  Edit(Context& context, std::string_view source) : context_(context), source_(source) {}

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] Transaction& transaction() const { return context_.transaction(); }
  [[nodiscard]] std::string_view source() const { return source_; }  // Of the statement's nodes.
  [[nodiscard]] const std::list<Draft>& drafts() const { return drafts_; }
  [[nodiscard]] Result<Oid> NewOid() const { return context_.definitions().NewOid(context_); }

  // The newest definition of a table, which no other transaction can then write.
  Result<SharedDefinition> Lock(const std::string& stored_name) const;
  // These lock it too, and give one draft for each table. Only the second takes a derived one.
  Result<Draft*> Open(const std::string& stored_name);
  Result<Draft*> OpenToDrop(const std::string& stored_name);
  Result<Draft*> Create(std::string schema, std::string name);

  void Notice(const Failure& notice) { sequel_.notices.push_back(notice.value()); }
  void Then(std::unique_ptr<Job> pass) { sequel_.passes.push_back(std::move(pass)); }

  // Writes the drafts. Nothing may be called afterwards.
  Result<Sequel> Save();

 private:
  Result<void> Save(Draft& draft);
  Result<void> SaveChanged(Draft& draft, Schema schema);

  Context& context_;
  std::string_view source_;
  std::list<Draft> drafts_;
  Sequel sequel_;
};

}  // namespace winnow::pg::define

#include "sql/permissions.h"

namespace winnow::sql {
namespace {

// There is no catch-all, so a new kind of statement does not compile until it has been thought of.
struct PermissionOf {
  Permission operator()(const Insert&) const { return {Role::kWrite, "INSERT"}; }
  Permission operator()(const Update&) const { return {Role::kWrite, "UPDATE"}; }
  Permission operator()(const Delete&) const { return {Role::kWrite, "DELETE"}; }
  Permission operator()(const Flush&) const { return {Role::kWrite, "FLUSH"}; }
  Permission operator()(const Optimize&) const { return {Role::kWrite, "OPTIMIZE"}; }
  Permission operator()(const CreateTable&) const { return {Role::kWrite, "CREATE TABLE"}; }
  Permission operator()(const AlterTable&) const { return {Role::kAdmin, "ALTER TABLE"}; }
  Permission operator()(const DropTable&) const { return {Role::kAdmin, "DROP TABLE"}; }
  Permission operator()(const TruncateTable&) const { return {Role::kAdmin, "TRUNCATE"}; }
  Permission operator()(const Backup&) const { return {Role::kAdmin, "BACKUP"}; }
  Permission operator()(const Definition& definition) const {
    return std::visit(*this, definition);
  }

  template <OneOf<Nothing, Select, Begin, EndTransaction, Savepoint, Set, Use, Show, CallKeywords,
                  Kill, LockTables>
                Kind>
  Permission operator()(const Kind&) const {
    return {Role::kRead, "a statement"};
  }
};

}  // namespace

Permission PermissionFor(const Body& body) { return std::visit(PermissionOf(), body); }

}  // namespace winnow::sql

// The catalogs of schemas, extensions, settings, sessions, and the one database.
#include "base/text.h"
#include "expr/parse.h"
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"
#include "watch/session_registry.h"

namespace winnow::pg::catalog {
namespace {

Listed ListNamespaces(const VirtualTable& self, Context& context) {
  std::vector<Row> rows;
  for (const SchemaDefinition& schema : SchemasWithBuiltIn(context)) {
    rows.push_back(RowOf(self, {{"oid", schema.oid}, {"nspname", schema.name}}));
  }
  return rows;
}

Listed ListExtensions(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const ExtensionDefinition& extension : AllExtensions(context)) {
    if (extension.schema.empty()) continue;
    rows.push_back(RowOf(self, {{"oid", extension.oid},
                                {"extname", extension.name},
                                {"extnamespace", directory.OidOfSchema(extension.schema)},
                                {"extversion", extension.version}}));
  }
  return rows;
}

Listed ListAvailableExtensions(const VirtualTable& self, Context& context) {
  std::vector<Row> rows;
  for (const ExtensionDefinition& extension : AllExtensions(context)) {
    const std::string installed(extension.schema.empty() ? "" : extension.version);
    rows.push_back(RowOf(self, {{"name", extension.name},
                                {"default_version", extension.version},
                                {"installed_version", TextOrNull(installed)},
                                {"comment", extension.description}}));
  }
  return rows;
}

Listed ListDescriptions(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const Description& description : AllDescriptions(context, directory)) {
    rows.push_back(RowOf(self, {{"objoid", description.object},
                                {"classoid", description.catalog},
                                {"objsubid", description.column},
                                {"description", description.text}}));
  }
  return rows;
}

Listed ListSettings(const VirtualTable& self, Context& context) {
  std::vector<Row> rows;
  for (const SettingRow& setting : context.Settings()) {
    rows.push_back(RowOf(self, {{"name", setting.name},
                                {"setting", setting.value},
                                {"boot_val", setting.default_value},
                                {"reset_val", setting.default_value}}));
  }
  return rows;
}

Listed ListDatabase(const VirtualTable& self, Context& context) {
  return std::vector<Row>{RowOf(self, {{"datname", context.database()}})};
}

// Only the session's own.
Listed ListUser(const VirtualTable& self, Context& context) {
  const std::string_view is_super = self.name == "pg_roles" ? "rolsuper" : "usesuper";
  return std::vector<Row>{RowOf(self, {{self.columns[0].name, context.user()},
                                       {is_super, context.identity().role == Role::kAdmin}})};
}

// Of "10.0.0.7:51234" or "[::1]:51234". A Unix socket has NULL and -1.
std::pair<Value, std::int64_t> HostAndPort(std::string_view client) {
  const std::size_t colon = client.rfind(':');
  if (colon == std::string_view::npos) return {Value(), -1};
  const std::size_t bracket = client.starts_with('[') ? 1 : 0;
  return {Value::String(std::string(client.substr(bracket, colon - 2 * bracket))),
          ParseInteger(client.substr(colon + 1)).value_or(-1)};
}

// The sessions of every door. An idle one has no query.
Listed ListActivity(const VirtualTable& self, Context& context) {
  const Clock& clock = context.sessions().clock();
  std::vector<Row> rows;
  for (const std::shared_ptr<SessionHandle>& session : context.sessions().List()) {
    const SessionHandle::Activity activity = session->activity();
    if (!context.identity().Oversees(activity.identity)) continue;
    const Duration began = clock.UnixTime() - (clock.Elapsed() - activity.since);
    const auto [host, port] = HostAndPort(session->client());
    rows.push_back(
        RowOf(self, {{"datname", context.database()},
                     {"pid", session->id()},
                     {"usename", TextOrNull(activity.identity.user)},
                     {"client_addr", host},
                     {"client_port", port},
                     {"query_start", began / std::chrono::microseconds(1)},
                     {"state", std::string_view(activity.statement ? "active" : "idle")},
                     {"query", Printable(Shortened(activity.statement.value_or(""), 1024))},
                     {"protocol", NameOf(session->protocol())}}));
  }
  return rows;
}

Listed ListUsualRow(const VirtualTable& self, Context& /*context*/) {
  return std::vector<Row>{RowOf(self, {})};
}

}  // namespace

std::vector<VirtualTable> ServerTables() {
  return {
      DeclareTable(kSystemSchema, "pg_namespace", kPgNamespaceOid,
                   "oid:oid nspname nspowner:oid=10 nspacl:_text", ListNamespaces),
      DeclareTable(kSystemSchema, "pg_extension", kPgExtensionOid,
                   "oid:oid extname extowner:oid=10 extnamespace:oid extrelocatable:bool=t "
                   "extversion:text extconfig:_oid extcondition:_text",
                   ListExtensions),
      DeclareTable(kSystemSchema, "pg_available_extensions", 12081,
                   "name default_version:text installed_version:text comment:text",
                   ListAvailableExtensions),
      DeclareTable(kSystemSchema, "pg_description", 2609,
                   "objoid:oid classoid:oid objsubid:int4 description:text", ListDescriptions),
      DeclareTable(kSystemSchema, "pg_settings", 12104,
                   "name:text setting:text unit:text boot_val:text reset_val:text", ListSettings),
      // psql 15 and 16 know datlocale as daticulocale.
      DeclareTable(kSystemSchema, "pg_database", 1262,
                   "oid:oid=5 datname datdba:oid=10 encoding:int4=6 datlocprovider:char=c "
                   "datistemplate:bool=f datallowconn:bool=t datconnlimit:int4=-1 "
                   "dattablespace:oid=1663 datcollate:text=C datctype:text=C datlocale:text "
                   "daticurules:text datcollversion:text datacl:_text daticulocale:text",
                   ListDatabase),
      DeclareTable(kSystemSchema, "pg_stat_activity", 12226,
                   "datname pid:int4 usename client_addr:text client_port:int4 "
                   "query_start:timestamptz state:text query:text protocol:text",
                   ListActivity),
      DeclareTable(kSystemSchema, "pg_tablespace", 1213,
                   "oid:oid=1663 spcname:name=pg_default spcowner:oid=10 spcacl:_text "
                   "spcoptions:_text",
                   ListUsualRow),
      DeclareTable(kSystemSchema, "pg_roles", 12000,
                   "rolname rolsuper:bool=t rolinherit:bool=t rolcreaterole:bool=f "
                   "rolcreatedb:bool=f rolcanlogin:bool=t rolreplication:bool=f "
                   "rolconnlimit:int4=-1 rolpassword:text=******** rolvaliduntil:timestamptz "
                   "rolbypassrls:bool=f rolconfig:_text oid:oid=10",
                   ListUser),
      DeclareTable(kSystemSchema, "pg_user", 12014,
                   "usename usesysid:oid=10 usecreatedb:bool=f usesuper:bool=t userepl:bool=f "
                   "usebypassrls:bool=f passwd:text=******** valuntil:timestamptz useconfig:_text",
                   ListUser),
  };
}

}  // namespace winnow::pg::catalog

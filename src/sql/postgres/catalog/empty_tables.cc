// The catalogs of what we have none of, which clients read all the same.
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"

namespace winnow::pg::catalog {

std::vector<VirtualTable> EmptyTables() {
  const auto empty = [](std::string_view name, Oid oid, std::string_view columns) {
    return DeclareTable(kSystemSchema, name, oid, columns);
  };
  return {
      empty("pg_auth_members", 1261,
            "oid:oid roleid:oid member:oid grantor:oid admin_option:bool inherit_option:bool "
            "set_option:bool"),
      empty("pg_enum", 3501, "oid:oid enumtypid:oid enumsortorder:float4 enumlabel"),
      empty("pg_inherits", 2611, "inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool"),
      empty("pg_matviews", 12038,
            "schemaname matviewname matviewowner tablespace hasindexes:bool ispopulated:bool "
            "definition:text"),
      empty("pg_policy", 3256,
            "oid:oid polname polrelid:oid polcmd:char polpermissive:bool polroles:_oid "
            "polqual:text polwithcheck:text"),
      empty("pg_publication", 6104,
            "oid:oid pubname pubowner:oid puballtables:bool pubinsert:bool pubupdate:bool "
            "pubdelete:bool pubtruncate:bool pubviaroot:bool"),
      empty("pg_publication_namespace", 6237, "oid:oid pnpubid:oid pnnspid:oid"),
      empty("pg_publication_rel", 6106,
            "oid:oid prpubid:oid prrelid:oid prqual:text prattrs:int2vector"),
      empty("pg_range", 3541,
            "rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid rngsubopc:oid "
            "rngcanonical:regproc rngsubdiff:regproc"),
      empty("pg_stat_progress_create_index", 12324,
            "pid:int4 datid:oid datname relid:oid index_relid:oid command:text phase:text "
            "lockers_total:int8 lockers_done:int8 current_locker_pid:int8 blocks_total:int8 "
            "blocks_done:int8 tuples_total:int8 tuples_done:int8 partitions_total:int8 "
            "partitions_done:int8"),
      empty("pg_statistic_ext", 3381,
            "oid:oid stxrelid:oid stxname stxnamespace:oid stxowner:oid stxkeys:int2vector "
            "stxstattarget:int2 stxkind:_char stxexprs:text"),
      empty("pg_trigger", 2620,
            "oid:oid tgrelid:oid tgparentid:oid tgname tgfoid:oid tgtype:int2 tgenabled:char "
            "tgisinternal:bool tgconstrrelid:oid tgconstrindid:oid tgconstraint:oid "
            "tgdeferrable:bool tginitdeferred:bool"),
      empty("pg_views", 12028, "schemaname viewname viewowner definition:text"),
  };
}

}  // namespace winnow::pg::catalog

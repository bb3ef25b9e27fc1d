// What PostgreSQL has and we have not, so that it is not reported as a mistake.
#include <algorithm>

#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {
namespace {

Out MissingOverload(In in) {
  return Unsupported(
      fmt::format("this operation on type {}", NameOf(in.types.back().unmodified())));
}

constexpr auto kMissingRoutines = std::to_array<Routine>({
    {"~~", "bytea bytea -> bool", MissingOverload},
    {"!~~", "bytea bytea -> bool", MissingOverload},
    {"@>", "tsquery tsquery -> bool", MissingOverload},
    {"<@", "tsquery tsquery -> bool", MissingOverload},
    {"gcd", "numeric numeric -> numeric", MissingOverload},
    {"lcm", "numeric numeric -> numeric", MissingOverload},
    {"to_tsvector", "regconfig json -> tsvector", MissingOverload},
    {"to_tsvector", "regconfig jsonb -> tsvector", MissingOverload},
});

// From pg_proc, without the functions that only serve an operator, a type or an index. We have none
// of these, or only with other numbers of parameters.
constexpr std::string_view kMissingNames =
    " abbrev aclcontains acldefault aclexplode aclinsert aclremove acosd acosh age amvalidate"
    " area array_fill array_reverse array_sample array_shuffle array_sort array_to_json asind"
    " asinh atan2d atand atanh bit_xor box broadcast casefold cash_words center cidr circle"
    " convert corr cosd cot cotd covar_pop covar_samp crc32 crc32c current_query currtid2"
    " cursor_to_xml cursor_to_xmlschema database_to_xml database_to_xml_and_xmlschema"
    " database_to_xmlschema date_add date_bin date_subtract datemultirange daterange dexp"
    " diagonal diameter dlog1 dlog10 dround dtrunc enum_first enum_last enum_range erf erfc"
    " factorial family gamma getdatabaseencoding gin_clean_pending_list has_any_column_privilege"
    " has_column_privilege has_database_privilege has_foreign_data_wrapper_privilege"
    " has_function_privilege has_language_privilege has_largeobject_privilege"
    " has_parameter_privilege has_schema_privilege has_sequence_privilege has_server_privilege"
    " has_table_privilege has_tablespace_privilege has_type_privilege height host hostmask"
    " icu_unicode_version inet_client_addr inet_client_port inet_server_addr inet_server_port"
    " int4inc int4multirange int4range int8_sum int8multirange int8range is_normalized isclosed"
    " isempty ishorizontal isopen isparallel isperp isvertical json_agg_strict json_object"
    " json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict"
    " json_populate_record json_populate_recordset json_strip_nulls json_to_record"
    " json_to_recordset json_to_tsvector jsonb_agg_strict jsonb_object jsonb_object_agg_strict"
    " jsonb_object_agg_unique jsonb_object_agg_unique_strict jsonb_path_exists_tz"
    " jsonb_path_match_tz jsonb_path_query_array_tz jsonb_path_query_first_tz jsonb_path_query_tz"
    " jsonb_populate_record jsonb_populate_record_valid jsonb_populate_recordset jsonb_set_lax"
    " jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_to_tsvector justify_days"
    " justify_hours justify_interval lgamma like line loread lower_inc lower_inf lowrite lseg"
    " macaddr macaddr8 macaddr8_set7bit make_interval make_timestamptz makeaclitem masklen"
    " min_scale mode money multirange mxid_age nameconcatoid netmask network normalize notlike"
    " npoints numeric_div_trunc numeric_exp numeric_inc numeric_ln numeric_log numeric_sqrt"
    " nummultirange numrange oidvectortypes overlaps parse_ident path pclose percentile_cont"
    " percentile_disc pg_advisory_lock_shared pg_advisory_unlock_shared"
    " pg_advisory_xact_lock_shared pg_basetype pg_blocking_pids pg_cancel_backend"
    " pg_char_to_encoding pg_client_encoding pg_collation_actual_version pg_collation_for"
    " pg_column_compression pg_column_is_updatable pg_column_size pg_column_toast_chunk_id"
    " pg_conf_load_time pg_config pg_conversion_is_visible pg_cursor"
    " pg_database_collation_actual_version pg_describe_object pg_drop_replication_slot"
    " pg_encoding_max_length pg_export_snapshot pg_extension_config_dump"
    " pg_extension_update_paths pg_filenode_relation pg_function_is_visible pg_get_acl"
    " pg_get_aios pg_get_backend_memory_contexts pg_get_catalog_foreign_keys pg_get_keywords"
    " pg_get_loaded_modules pg_get_multixact_members pg_get_object_address"
    " pg_get_partition_constraintdef pg_get_publication_tables pg_get_replica_identity_index"
    " pg_get_replication_slots pg_get_ruledef pg_get_sequence_data pg_get_shmem_allocations"
    " pg_get_shmem_allocations_numa pg_get_statisticsobjdef pg_get_statisticsobjdef_expressions"
    " pg_get_triggerdef pg_get_wait_events pg_has_role pg_hba_file_rules"
    " pg_ident_file_mappings pg_identify_object pg_identify_object_as_address"
    " pg_import_system_collations pg_index_column_has_property pg_index_has_property"
    " pg_indexam_has_property pg_indexam_progress_phasename pg_input_error_info pg_input_is_valid"
    " pg_is_other_temp_schema pg_is_wal_replay_paused pg_isolation_test_session_is_blocked"
    " pg_jit_available pg_listening_channels pg_lock_status pg_log_backend_memory_contexts"
    " pg_log_standby_snapshot pg_lsn pg_mcv_list_items pg_my_temp_schema pg_nextoid"
    " pg_notification_queue_usage pg_notify pg_numa_available pg_opclass_is_visible"
    " pg_operator_is_visible pg_opfamily_is_visible pg_options_to_table pg_partition_root"
    " pg_partition_tree pg_postmaster_start_time pg_prepared_statement pg_prepared_xact"
    " pg_promote pg_read_binary_file pg_read_file pg_relation_filenode pg_relation_filepath"
    " pg_relation_is_updatable pg_relation_size pg_reload_conf pg_rotate_logfile"
    " pg_safe_snapshot_blocking_pids pg_sequence_last_value pg_sequence_parameters"
    " pg_settings_get_flags pg_size_bytes pg_sleep pg_sleep_for pg_sleep_until"
    " pg_split_walfile_name pg_statistics_obj_is_visible pg_stop_making_pinned_objects"
    " pg_switch_wal pg_sync_replication_slots pg_tablespace_databases pg_tablespace_location"
    " pg_tablespace_size pg_terminate_backend pg_trigger_depth pg_try_advisory_lock_shared"
    " pg_try_advisory_xact_lock_shared pg_visible_in_snapshot plpgsql_validator point polygon"
    " popen query_to_xml query_to_xml_and_xmlschema query_to_xmlschema querytree radius range_agg"
    " range_intersect_agg range_merge regexp_count regexp_instr regexp_replace regexp_substr"
    " row_security_active row_to_json satisfies_hash_partition schema_to_xml"
    " schema_to_xml_and_xmlschema schema_to_xmlschema set_bit set_byte set_masklen setseed"
    " setweight sha224 sha256 sha384 sha512 similar_escape sind slope system_user table_to_xml"
    " table_to_xml_and_xmlschema table_to_xmlschema tand textlen timeofday timetz timezone"
    " to_ascii to_bin to_char to_date to_number to_oct to_regcollation to_regoper to_regoperator"
    " to_regproc to_regprocedure to_regrole to_regtypemod to_timestamp ts_debug ts_delete"
    " ts_filter ts_headline ts_lexize ts_parse ts_rewrite ts_stat ts_token_type tsmultirange"
    " tsrange tstzmultirange tstzrange unicode_assigned unicode_version unistr upper_inc"
    " upper_inf uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7 width width_bucket xid"
    " xml xml_is_well_formed xml_is_well_formed_content xml_is_well_formed_document xmlagg"
    " xmlcomment xmlexists xmltext xmlvalidate xpath xpath_exists ";

// Whole families of them.
constexpr auto kMissingPrefixes = std::to_array<std::string_view>({"_pg_",
                                                                   "brin_",
                                                                   "lo_",
                                                                   "pg_available_",
                                                                   "pg_backup_",
                                                                   "pg_clear_",
                                                                   "pg_control_",
                                                                   "pg_copy_",
                                                                   "pg_create_",
                                                                   "pg_current_",
                                                                   "pg_event_trigger_",
                                                                   "pg_get_function",
                                                                   "pg_get_wal_",
                                                                   "pg_last_",
                                                                   "pg_logical_",
                                                                   "pg_ls_",
                                                                   "pg_replication_",
                                                                   "pg_restore_",
                                                                   "pg_show_",
                                                                   "pg_snapshot_",
                                                                   "pg_stat_",
                                                                   "pg_timezone_",
                                                                   "pg_ts_",
                                                                   "pg_wal",
                                                                   "pg_xact_",
                                                                   "regr_",
                                                                   "txid_"});

// Functions that we have for other types, each with that of its first parameter.
constexpr std::string_view kMissingOverloads =
    " bit_and(bit) bit_count(bytea) bit_or(bit) btrim(bytea) bytea(int2) bytea(int4) bytea(int8)"
    " generate_series(timestamptz) get_bit(bytea) int2(bytea) int4(bytea) int8(bytea)"
    " length(bytea) like_escape(bytea) ltrim(bytea) overlay(bit) overlay(bytea)"
    " pg_get_viewdef(oid) pg_get_viewdef(text) pg_size_pretty(numeric) position(bit)"
    " random(numeric) regexp_replace(text) reverse(bytea) rtrim(bytea) substring(text)"
    " timestamp(date) timestamptz(date) to_tsvector(json) to_tsvector(jsonb) unnest(tsvector) ";

}  // namespace

Family MissingRoutines() { return kMissingRoutines; }

bool IsMissingFunction(std::string_view name) {
  return kMissingNames.find(fmt::format(" {} ", name)) != std::string_view::npos ||
         std::ranges::any_of(kMissingPrefixes,
                             [name](std::string_view prefix) { return name.starts_with(prefix); });
}

bool IsMissingOverload(std::string_view name, SqlType first) {
  const std::string entry = fmt::format(" {}({}) ", name, InfoOf(first.id).name);
  return !first.is_array && kMissingOverloads.find(entry) != std::string_view::npos;
}

}  // namespace winnow::pg::builtin

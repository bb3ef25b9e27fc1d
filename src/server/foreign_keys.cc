#include "server/foreign_keys.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"

namespace winnow {
namespace {

// Caches, buffers, scheduling, logs, and the settings of features whose statements are refused.
constexpr std::string_view kHarmlessInSearchd =
    "access_blob_attrs access_dict access_doclists access_hitlists access_plain_attrs "
    "access_secondary accurate_aggregation agent_connect_timeout agent_query_timeout "
    "agent_retry_count agent_retry_delay attr_flush_period attr_update_reserve binlog_common "
    "binlog_filename_digits binlog_max_log_size binlog_path buddy_path client_timeout "
    "diskchunk_flush_search_timeout diskchunk_flush_write_timeout dist_threads "
    "distinct_precision_threshold docstore_cache_size engine expansion_merge_threshold_docs "
    "expansion_merge_threshold_hits ha_period_karma ha_ping_interval hostname_lookup "
    "jobs_queue_size join_batch_size join_cache_size kibana_version_string listen_backlog "
    "listen_tfo log_http max_batch_queries max_children max_filter_values max_filters max_matches "
    "max_open_files max_threads_per_query merge_buffer_attributes merge_buffer_columnar "
    "merge_buffer_dict merge_buffer_fulltext merge_buffer_storage merge_si_memlimit "
    "mva_updates_pool net_throttle_accept net_throttle_action net_wait_tm net_workers node_address "
    "optimize_cutoff persistent_connections_limit plugin_dir predicted_time_costs preopen_indexes "
    "preopen_tables pseudo_sharding qcache_max_bytes qcache_thresh_msec qcache_ttl_sec "
    "query_log_commands query_log_format query_log_mode read_buffer "
    "read_buffer_columnar read_buffer_docs read_buffer_hits read_timeout read_unhinted "
    "replication_connect_timeout replication_query_timeout replication_retry_count "
    "replication_retry_delay reset_network_timeout_on_packet rt_flush_period rt_merge_iops "
    "rt_merge_maxiosize seamless_rotate secondary_indexes shutdown_timeout shutdown_token "
    "skiplist_cache_size snippets_file_prefix sphinxql_timeout subtree_docs_cache "
    "subtree_hits_cache telemetry thread_stack unlink_old watchdog workers";
constexpr std::string_view kHarmlessInCommon = "lemmatizer_base plugin_dir progressive_merge";

// A key that matters, with the values that describe what winnow does anyway.
struct Fixed {
  std::string_view key;
  std::string_view values;
  std::string_view fact;
};

constexpr std::string_view kJsonAsGiven = "JSON is stored as it is given";
constexpr std::array<Fixed, 14> kFixed = {{
    {"auto_schema", "0", "INSERT creates no tables"},
    {"collation_libc_locale", "", "strings compare the same in every locale"},
    {"collation_server", "libc_ci utf8_general_ci", "strings compare without case"},
    {"expansion_limit", "0", "a wildcard is never cut short"},
    {"grouping_in_utc", "1", "times are in UTC"},
    {"json_autoconv_keynames", "", kJsonAsGiven},
    {"json_autoconv_numbers", "0", kJsonAsGiven},
    {"not_terms_only_allowed", "0", "it is an OPTION of each query"},
    {"on_json_attr_error", "fail_index", "bad JSON is an error"},
    {"server_id", "0", "generated ids hold no server's id"},
    {"sphinxql_state", "", "variables are not saved"},
    {"ssl_ca", "", "clients log in by password, and their certificates are not checked"},
    {"timezone", "utc etc/utc gmt", "times are in UTC"},
    {"rt_mem_limit", "", "it is an option of CREATE TABLE"},
}};

bool Lists(std::string_view words, std::string_view word) {
  return word.find(' ') == std::string_view::npos &&
         fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

}  // namespace

Result<void> CheckIgnorable(std::string_view section, const ConfigEntry& entry) {
  if (Lists(section == "common" ? kHarmlessInCommon : kHarmlessInSearchd, entry.key)) return {};
  const auto* const fixed = std::ranges::find(kFixed, entry.key, &Fixed::key);
  if (fixed == kFixed.end()) return Fail(ErrorCode::kInvalidInput, "{} has no such key", section);
  if (entry.value.empty() || Lists(fixed->values, Lower(entry.value))) return {};
  return Fail(ErrorCode::kUnsupported, "not supported: {}", fixed->fact);
}

}  // namespace winnow

// The command line: each subcommand's flags, and the exit status.
#include <sys/resource.h>

#include <csignal>

#include "base/result.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/sql_link.h"
#include "server/quantities.h"
#include "server/signals.h"

namespace winnow {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

int Report(std::string_view message, int status) {
  Complain(message);
  return status;
}

Result<ServerFlags::Port> ParsePort(std::string_view text) {
  if (text == "auto") return ServerFlags::Port{false, 0};
  WINNOW_ASSIGN(const std::uint64_t number, ParseCount(text, 0, 65535));
  return ServerFlags::Port{number == 0, static_cast<std::uint16_t>(number)};
}

void AddFormat(CLI::App& app, std::optional<transfer::Format>& format,
               std::initializer_list<std::string_view> names) {
  using enum transfer::Format;
  Choices<transfer::Format> all = {{"csv", kCsv},     {"tsv", kTsv},     {"jsonl", kJsonLines},
                                   {"fvecs", kFvecs}, {"bvecs", kBvecs}, {"npy", kNpy},
                                   {"idx", kIdx},     {"hdf5", kHdf5}};
  std::erase_if(all, [&](const auto& one) { return std::ranges::count(names, one.first) == 0; });
  AddChoice(app, "--format", format, all,
            "Needed only if the file's name and first bytes do not tell");
}

void AddIndexFlags(CLI::App& app, IndexOptions& index) {
  const VectorIndex defaults;
  AddChoice(app, "--metric", index.metric,
            Named({Metric::kL2, Metric::kInnerProduct, Metric::kCosine}), "Default: l2");
  AddChoice(app, "--quantization", index.quantization,
            Named({Quantization::kAuto, Quantization::k1Bit, Quantization::k4Bit,
                   Quantization::k8Bit, Quantization::kNone}),
            "The codes that searches walk on. Default: auto, chosen from the data");
  AddNumber<std::uint32_t>(app, "-m,--m", index.m,
                           fmt::format("A node has up to 2 m edges. Default: {}", defaults.m));
  AddNumber<std::uint32_t>(app, "--ef-construction,--ef_construction", index.ef_construction,
                           fmt::format("More builds a better graph, more slowly. Default: {}",
                                       defaults.ef_construction));
}

Result<char> ParseDelimiter(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() == 1 && (text[0] & 0x80) == 0 && text.find_first_of("\"\r\n") != 0)
    return text[0];
  return Fail(ErrorCode::kInvalidInput, "it is one ASCII character, or tab");
}

void AddTextFlags(CLI::App& app, transfer::ImportRequest& request) {
  using namespace transfer;
  const auto add_types = [&request](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == std::string::npos) throw CLI::ValidationError("--type", "it is NAME=TYPE");
      request.types[ColumnNameOf(pair.substr(0, equals))] = pair.substr(equals + 1);
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--type", add_types, "A column's type, as in CREATE TABLE, or skip. It may be repeated")
      ->type_name("NAME=TYPE")
      ->allow_extra_args(false);
  TextOptions& text = request.text;
  AddPath(app, "--encoding", text.encoding, "NAME", "Such as windows-1252. Default: UTF-8");
  AddParsed(app, "--delimiter", text.delimiter, ParseDelimiter, "CHAR",
            "Default: a comma, ;, | or tab");
  AddChoice<Quoting>(
      app, "--quoting", text.quoting,
      {{"csv", Quoting::kCsv}, {"backslash", Quoting::kBackslash}, {"none", Quoting::kNone}},
      "How a cell holds a delimiter or a line end. Default: csv");
  AddNumber<std::uint64_t>(app, "--header", text.header_line,
                           "The line of the names. 0: there is none");
  AddChoice<bool>(app, "--totals", text.keeps_totals, {{"skip", false}, {"keep", true}},
                  "What to do with a last row that starts with Total");
  AddChoice<DecimalMark>(app, "--decimal", text.decimal,
                         {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
                         "Settles 1,234 and 1.234");
  AddChoice<DateOrder>(app, "--dates", text.dates,
                       {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
                       "Settles 01/02/2026");
}

CLI::App* AddImport(CLI::App& parent, ImportCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("import", "Add a file's rows or vectors to a table, all or none");
  transfer::ImportRequest& request = command.request;
  AddTable(app, command.data_dir, request.table);
  app.add_option("FILE", request.path, "Plain or gzipped; - is standard input")
      ->type_name("")
      ->required();
  AddFormat(app, request.format, {"csv", "tsv", "jsonl", "fvecs", "bvecs", "npy", "idx", "hdf5"});
  AddPath(app, "--vectors", request.vectors_path, "FILE",
          "A vector for each of FILE's rows, in order");
  AddPath(app, "--dataset", request.dataset, "NAME", "Of an HDF5 file. Default: train");
  app.add_flag("--dry-run", command.is_dry_run, "Print the types, and import nothing");
  AddTextFlags(app, request);
  AddIndexFlags(app, request.index);
  AddThreads(app, command.threads);
  AddParsed(app, "--memory", command.memory_bytes, ParseMemoryBudget, "SIZE",
            "The budget, such as 4G. Default: half of the memory");
  app.footer(
      "The first import fixes a table's types, metric, quantization, m and ef-construction.");
  return &app;
}

CLI::App* AddExport(CLI::App& parent, ExportCommand& command) {
  CLI::App& app = *parent.add_subcommand("export", "Write a table to a file");
  transfer::ExportRequest& request = command.request;
  AddTable(app, command.data_dir, request.table);
  request.path = "-";
  app.add_option("FILE", request.path, "Gzipped if it ends in .gz. Default: CSV on standard output")
      ->type_name("");
  AddFormat(app, request.format, {"csv", "tsv", "jsonl", "fvecs", "npy", "hdf5"});
  AddPath(app, "--vectors", request.vectors_path, "FILE",
          "Write the vectors here, and not among the rows");
  AddPath(app, "--column", request.column, "NAME",
          "Which vectors, if the table has several columns of them");
  AddPath(app, "--schema", request.schema_path, "FILE", "Write the table's CREATE TABLE here");
  app.add_flag("--spreadsheet", request.is_for_spreadsheet,
               "Write for Excel and its kin, so that no text runs as a formula");
  return &app;
}

CLI::App* AddSearch(CLI::App& parent, SearchCommand& command) {
  CLI::App& app = *parent.add_subcommand("search", "Find the rows nearest to each query");
  SearchOptions& options = command.options;
  AddTable(app, command.data_dir, command.table);
  app.add_option("--queries", command.queries.path, "A file of vectors; of HDF5, its `test`")
      ->type_name("FILE")
      ->required();
  AddFormat(app, command.queries.format, {"fvecs", "bvecs", "npy", "idx", "hdf5"});
  AddNumber<std::uint32_t>(app, "-k,--k", options.k,
                           fmt::format("How many rows for each query. Default: {}", options.k));
  AddNumber<std::uint32_t>(
      app, "--ef", options.ef,
      "More finds more of the true nearest, more slowly. Default: grows with k");
  AddNumber<double>(
      app, "--oversampling", options.oversampling,
      "Rescore up to this many times k rows. Default: 3, and more if a query needs it");
  AddChoice<bool>(app, "--rescore", options.rescore, {{"0", false}, {"1", true}},
                  "0 reads no raw vectors, and gives estimated distances. Default: 1");
  app.add_flag("--exact", options.exact, "The true nearest rows, whatever --ef and --oversampling");
  AddThreads(app, command.threads);
  AddPath(app, "--truth", command.truth, "FILE.ivecs",
          "Measure recall against these ids, or HDF5's `neighbors`");
  AddPath(app, "--out", command.out, "FILE.ivecs", "Write the ids that were found here");
  app.footer("Prints query, id and distance as TSV; with --truth or --out, only a summary.");
  return &app;
}

CLI::App* AddSql(CLI::App& parent, SqlCommand& command) {
  CLI::App& app = *parent.add_subcommand("sql", "Run SQL: as given, from a pipe, or in a shell");
  AddDataDir(app, command.data_dir);
  AddPath(app, "STATEMENT", command.statements, "", "One or more. Default: read standard input");
  AddChoice<Dialect>(app, "--dialect", command.dialect,
                     {{"manticore", Dialect::kManticore}, {"postgres", Dialect::kPostgres}},
                     "Default: manticore");
  app.footer("Piped output is TSV. If a server holds the folder, Manticore's SQL goes through it.");
  return &app;
}

CLI::App* AddServe(CLI::App& parent, ServeCommand& command) {
  ServerFlags& flags = command.flags;
  CLI::App& app = *parent.add_subcommand(
      "serve", "Serve a database to Valkey, MySQL, PostgreSQL and HTTP clients");
  AddPath(app, "--data-dir", flags.data_dir, "DIR", "The database's folder");
  AddPath(app, "-c,--config", flags.config, "FILE", "Settings, as searchd { key = value }");
  AddPath(app, "--bind", flags.bind, "HOST",
          fmt::format("The address to listen on. Default: {}", kLoopback));
  AddParsed(app, "--mysql-port", flags.mysql_port, ParsePort, "N|auto",
            fmt::format("0 is off, and auto is any free port. Default: {}", kMysqlPort));
  AddParsed(app, "--http-port", flags.http_port, ParsePort, "N|auto",
            fmt::format("Likewise. Default: {}", kHttpPort));
  AddParsed(app, "--valkey-port", flags.valkey_port, ParsePort, "N|auto",
            fmt::format("Likewise. Default: {}", kValkeyPort));
  AddParsed(app, "--postgres-port", flags.postgres_port, ParsePort, "N|auto",
            fmt::format("Likewise. Default: {}", kPostgresPort));
  AddChoice<Durability>(app, "--durability", flags.durability,
                        {{"sync", Durability::kSync}, {"second", Durability::kSecond}},
                        "Sync the log before each reply, or once a second. Default: sync");
  AddParsed(app, "--memory", flags.memory_bytes, ParseMemoryBudget, "SIZE",
            "For tails, merges and queries, such as 4G. Default: half of the memory");
  AddNumber<std::size_t>(app, "--threads", flags.threads, "Default: one for each core");
  AddPath(app, "--tls-cert", flags.tls_certificate, "FILE", "A certificate and its chain, in PEM");
  AddPath(app, "--tls-key", flags.tls_key, "FILE", "Its key. With these two, every port takes TLS");
  app.add_flag("--allow-anyone-without-password", flags.allows_anyone,
               "Listen beyond loopback although there is no user");
  app.footer("Flags override the file. SIGTERM or Ctrl-C stops the server.");
  return &app;
}

CLI::App* AddUsers(CLI::App& parent, UsersCommand& command) {
  using enum UsersCommand::Action;
  CLI::App& app = *parent.add_subcommand("users", "List, add, change or remove a server's users");
  AddDataDir(app, command.data_dir);
  const auto add = [&](const std::string& name, UsersCommand::Action action,
                       const std::string& help) {
    CLI::App& one = *app.add_subcommand(name, help)->fallthrough();
    one.callback([&command, action] { command.action = action; });
    if (action != kList)
      one.add_option("NAME", command.name, "The user's")->type_name("")->required();
    if (action != kAdd && action != kRole) return;
    AddChoice(one, "--role", command.role, Named({Role::kRead, Role::kWrite, Role::kAdmin}),
              "Queries; also changes rows and creates tables; does anything")
        ->required();
  };
  add("list", kList, "Print each user and role. This is the default");
  add("add", kAdd, "Add a user");
  add("password", kPassword, "Change a user's password");
  add("role", kRole, "Change a user's role");
  add("remove", kRemove, "Remove a user");
  app.require_subcommand(0, 1);
  app.footer("A password is asked for, or read from a pipe. A running server follows at once.");
  return &app;
}

CLI::App* AddBackup(CLI::App& parent, BackupCommand& command) {
  CLI::App& app = *parent.add_subcommand("backup", "Copy a database as it is at one moment");
  AddDataDir(app, command.data_dir);
  app.add_option("BACKUP", command.destination, "A folder that is new, or holds an earlier backup")
      ->type_name("")
      ->required();
  app.footer("Only new files are copied. If a server holds the database, it does the work.");
  return &app;
}

CLI::App* AddRestore(CLI::App& parent, RestoreCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("restore", "Make a new database of a backup, and check it");
  AddDataDir(app, command.data_dir);
  app.add_option("BACKUP", command.backup, "The backup's folder")->type_name("")->required();
  AddThreads(app, command.threads);
  app.footer("A backup has no users, so add them again.");
  return &app;
}

CLI::App* AddCheck(CLI::App& parent, CheckCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("check", "Read every checksum, and compare indexes with rows");
  AddDataDir(app, command.data_dir);
  AddThreads(app, command.threads);
  app.footer("It changes nothing, and names what is damaged. DIR may be a backup.");
  return &app;
}

CLI::App* AddLoad(CLI::App& parent, LoadCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("load", "Find how many writes a Valkey-style server sustains");
  load::LoadOptions& options = command.options;
  options.address.port = kValkeyPort;
  const auto with_default = [](std::string_view help, auto value) {
    return fmt::format("{}Default: {}", help, value);
  };
  app.add_option("--host", options.address.host, with_default("", options.address.host))
      ->type_name("HOST");
  AddNumber<std::uint16_t>(app, "--port", options.address.port,
                           with_default("", options.address.port));
  AddPath(app, "--user", options.address.user, "NAME",
          "Log in. The password is asked for, or read from a pipe");
  std::vector<std::string> rows;
  for (const load::IndexSet& row : load::IndexSets()) rows.emplace_back(row.name);
  app.add_option("--row", command.rows, "Which indexes to measure. Default: each in turn")
      ->delimiter(',')
      ->type_name("NAME")
      ->check(CLI::IsMember(rows));
  app.add_option("--prefix", options.prefix,
                 with_default("Of all that it writes and deletes. ", options.prefix))
      ->type_name("TEXT");
  AddNumber<std::uint64_t>(app, "--keys", options.keys,
                           with_default("Of 4.6 KB each. ", options.keys));
  AddNumber<std::size_t>(app, "--connections", options.connections,
                         with_default("", options.connections));
  AddNumber<double>(app, "--start-rate", options.start_rate,
                    with_default("The low load. ", options.start_rate));
  AddNumber<double>(app, "--max-rate", options.rate_max,
                    "Climb no higher. Default: until the server is full");
  AddNumber<double>(app, "--seconds", options.seconds,
                    with_default("Of each run. ", options.seconds));
  AddNumber<double>(app, "--long-seconds", options.long_seconds,
                    with_default("The least that confirms a rate. ", options.long_seconds));
  AddNumber<double>(app, "--rate", command.rate, "Make one run at this rate, and climb no ladder");
  app.add_flag("--no-settle{false}", command.settles,
               "With --rate: neither wait for background work nor count CPU")
      ->needs("--rate");
  app.add_flag("--keep", command.keeps, "Leave the keys and indexes");
  app.add_flag("--reuse", command.reuses, "Start from what --keep has left");
  app.add_flag("--json", command.as_json, "Print a line of JSON for each row");
  app.footer("It overloads the server on purpose, so point it at one that nobody depends on.");
  return &app;
}

CLI::App* AddDemo(CLI::App& parent, DemoCommand& command) {
  CLI::App& app = *parent.add_subcommand("demo", "Import and search 60,000 product photos");
  AddPath(app, "--data-dir", command.data_dir, "DIR", "Keep the table here. Default: discard it");
  app.add_option("--photos-dir", command.photos_dir, "Default: " + command.photos_dir)
      ->type_name("DIR");
  AddNumber<std::size_t>(app, "--threads", command.threads,
                         "For the import. Default: one for each core");
  return &app;
}

template <class Command>
Result<void> Run(const Command& command) {
  Result<void> done = command.Run();
  if constexpr (std::same_as<Command, ImportCommand> || std::same_as<Command, ExportCommand> ||
                std::same_as<Command, SearchCommand>) {
    if (!done) return Fail(ExplainIfServed(done.error(), command.data_dir));
  }
  return done;
}

int Main(int argc, char** argv) {
  CLI::App app(
      "winnow: vectors, full text, filters and aggregates over live data larger than memory",
      "winnow");
  app.set_version_flag("--version", "winnow " WINNOW_VERSION);
  app.require_subcommand(0, 1);
  std::function<Result<void>()> chosen;
  const auto offer = [&]<class Command>(CLI::App* (*add)(CLI::App&, Command&)) {
    const auto command = std::make_shared<Command>();
    add(app, *command)->callback([&chosen, command] {
      chosen = [command] { return Run(*command); };
    });
  };
  offer(AddImport);
  offer(AddExport);
  offer(AddSearch);
  offer(AddSql);
  offer(AddServe);
  offer(AddUsers);
  offer(AddBackup);
  offer(AddRestore);
  offer(AddCheck);
  offer(AddLoad);
  offer(AddDemo);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& error) {
    return Report(fmt::format("{} (see --help)", error.what()), kExitUsage);
  }
  if (!chosen) {
    return Report(
        "name a command: import, export, search, sql, serve, users, backup, restore, check, load "
        "or demo "
        "(see --help)",
        kExitUsage);
  }
  const Result<void> done = chosen();
  return done ? 0 : Report(done.error().message, kExitFailure);
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if reporting fails.
  // A limit on file size is then an error like a full disk, and the import tidies up.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  winnow::ReportBusErrors();
  // A store keeps every file of every segment open.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    return winnow::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    return winnow::Report("out of memory", winnow::kExitFailure);
  } catch (const std::exception& error) {
    return winnow::Report(error.what(), winnow::kExitFailure);
  }
}

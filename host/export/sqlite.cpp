#include "host/export/sqlite.h"

#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/query/query.h"
#include "host/result/database.h"

namespace xprof {
namespace {

// The database keeps this text, and shows it to its users.
constexpr const char* kSchema = R"(
PRAGMA user_version = 1;
CREATE TABLE findings(is_warning INT, text TEXT);
CREATE TABLE metrics(id INTEGER PRIMARY KEY, name TEXT, unit TEXT, period INT, counted INT);
CREATE TABLE threads(id INTEGER PRIMARY KEY, name TEXT, tid INT, process TEXT, pid INT, host TEXT, rank INT);
CREATE TABLE functions(id INTEGER PRIMARY KEY, name TEXT, full_name TEXT, module TEXT, file TEXT);
CREATE TABLE stacks(id INTEGER PRIMARY KEY, parent INT REFERENCES stacks, function INT REFERENCES functions, is_inlined INT,
                    address INT, file TEXT, line INT);
CREATE TABLE labels(label_set INT, key TEXT, value TEXT);
CREATE TABLE samples(time_ns INT, thread INT REFERENCES threads, cpu INT, metric INT REFERENCES metrics, weight INT,
                     stack INT REFERENCES stacks, is_complete INT, label_set INT);
)";

// SQLite has only signed integers, so an address in the kernel comes out negative.
int64_t Int(uint64_t value) { return static_cast<int64_t>(value); }

Database::Value NullIfZero(uint64_t value) {
  if (value == 0) return nullptr;
  return Int(value);
}

Database::Value NullIfNegative(int64_t value) {
  if (value < 0) return nullptr;
  return value;
}

const char* SqlUnit(Unit unit) {
  switch (unit) {
    case Unit::kNanoseconds:
      return "ns";
    case Unit::kBytes:
      return "bytes";
    case Unit::kMillionths:
      return "millionths";
    case Unit::kHertz:
      return "hertz";
    case Unit::kBytesPerSecond:
      return "bytes per second";
    case Unit::kEvents:
      break;
  }
  return "events";
}

void InsertFindings(const Profile& profile, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO findings VALUES (?, ?)");
  for (const NoteRecord& finding : Diagnose(profile)) {
    const bool is_warning = finding.severity == Severity::kWarning;
    database.Insert(insert, {Int(is_warning), Printable(finding.text)});
  }
}

void InsertMetrics(const Profile& profile, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO metrics VALUES (?, ?, ?, ?, ?)");
  for (size_t id = 0; id < profile.metrics.size(); ++id) {
    const MetricInfo& metric = profile.metrics[id];
    database.Insert(insert, {Int(id), Printable(metric.name), SqlUnit(metric.unit), Int(metric.period),
                             NullIfZero(metric.counted)});
  }
}

void InsertThreads(const Profile& profile, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (size_t id = 0; id < profile.threads.size(); ++id) {
    const ThreadInfo& thread = profile.threads[id];
    const ProcessRecord& process = profile.processes[thread.process];
    const std::string& host = profile.streams[thread.stream].description.host;
    database.Insert(insert,
                    {Int(id), Printable(thread.record.name), Int(thread.record.tid), Printable(process.name),
                     Int(process.pid), Printable(host), NullIfNegative(profile.RankOf(thread))});
  }
}

void InsertFunctions(const Profile& profile, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO functions VALUES (?, ?, ?, ?, ?)");
  for (size_t id = 0; id < profile.functions.size(); ++id) {
    const FunctionInfo& function = profile.functions[id];
    database.Insert(insert,
                    {Int(id), Printable(function.symbol->name), Printable(function.symbol->full_name),
                     Printable(profile.ModuleName(function)), Printable(profile.files[function.file]->path)});
  }
}

void InsertLabels(const Profile& profile, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO labels VALUES (?, ?, ?)");
  for (size_t id = 0; id < profile.label_sets.size(); ++id) {
    for (const auto& [key, value] : profile.label_sets[id].labels) {
      database.Insert(insert, {Int(id), Printable(key), Printable(value)});
    }
  }
}

// Inlined functions get rows of their own, and ids count from 1. Returns the id of the innermost row of each
// of the profile's stacks.
std::vector<uint64_t> InsertStacks(const Profile& profile, const Query& query, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO stacks VALUES (?, ?, ?, ?, ?, ?, ?)");
  std::vector<uint64_t> id_of_stack(profile.stacks.size());
  uint64_t last_id = 0;
  for (size_t stack = kRootStack + 1; stack < profile.stacks.size(); ++stack) {
    uint64_t parent_id = id_of_stack[profile.stacks[stack].parent];
    const std::span<const Site> sites = VisibleSites(profile, query, profile.stacks[stack].frame);
    for (const Site& site : sites) {
      ++last_id;
      const bool is_inlined = &site != &sites.front();
      database.Insert(insert, {Int(last_id), NullIfZero(parent_id), Int(site.function), Int(is_inlined),
                               Int(profile.frames[site.frame].address),
                               Printable(profile.files[site.file]->path), NullIfZero(site.line)});
      parent_id = last_id;
    }
    id_of_stack[stack] = last_id;
  }
  return id_of_stack;
}

void InsertSamples(const Profile& profile, const std::vector<uint64_t>& id_of_stack, Database& database) {
  const Database::Statement insert = database.Prepare("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Sample& sample : profile.samples) {
    const bool is_complete = !IsIncomplete(sample.end);
    database.Insert(insert, {Int(profile.TimeOf(sample)), Int(sample.thread), Int(sample.cpu),
                             Int(sample.metric), Int(sample.weight), Int(id_of_stack[sample.stack]),
                             Int(is_complete), NullIfZero(sample.labels)});
  }
}

}  // namespace

void WriteSqlite(const Profile& profile, const ReportOptions& options, Output& out) {
  // SQLite needs a file that it can seek in, and the output may be a pipe.
  Database database = Database::Create({Environment("TMPDIR"), "/tmp", "."});
  database.Execute(kSchema);

  InsertFindings(profile, database);
  InsertMetrics(profile, database);
  InsertThreads(profile, database);
  InsertFunctions(profile, database);
  InsertLabels(profile, database);
  const std::vector<uint64_t> id_of_stack = InsertStacks(profile, options.query, database);
  InsertSamples(profile, id_of_stack, database);

  database.Finish([&](const std::string& block) { out.Write(block); });
}

}  // namespace xprof

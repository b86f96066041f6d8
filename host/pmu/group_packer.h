// Packs events into groups that fit a target's counters, and the groups into runs of the app.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "target/link/messages.h"

namespace xprof {

// Why a kernel does not open a group of events. It has no value if the kernel does.
using GroupRefusal = std::optional<std::string>;
// Asks the target's kernel, and gives one answer for each group. Only the kernel knows how many counters the
// CPU has, and which events each of them takes.
using TryGroups = std::function<std::vector<GroupRefusal>(const std::vector<EventGroup>&)>;

// The kernel puts the events of a group on the counters together, and multiplexes between groups. A ratio is
// sound only if its events saw the same stretches of the run, so they should share a group. An event that
// several groups need is counted once in each; all but the first are copies, which have no column.
class GroupPacker {
 public:
  // The name of the metric that counts each event, by the event's own name.
  using MetricNames = std::map<std::string, std::string>;

  // `watchdog_event` is the event that the NMI watchdog keeps on a counter, if that is on.
  GroupPacker(const TryGroups& try_groups, std::optional<EventSpec> watchdog_event, MetricIds& metric_ids);

  // Empty if the events do not fit on the counters together. None of them is placed then.
  std::optional<MetricNames> PlaceTogether(const std::vector<EventSpec>& events);
  // Gives the event a group of its own, unless it is in one already.
  void PlaceAnywhere(const EventSpec& event);

  // So many runs, and at least one, that the groups of each run fit on the counters without multiplexing.
  std::vector<std::vector<EventGroup>> DivideIntoRuns() const;
  // The same division within one run: all groups in their order, each with the number of its turn.
  std::vector<EventGroup> DivideIntoTurns() const;

 private:
  struct Group {
    EventGroup members;
    MetricNames metric_names;

    std::vector<EventSpec> MissingOf(const std::vector<EventSpec>& events) const;
  };

  bool Fit(const std::vector<EventSpec>& events, const std::vector<EventSpec>& more_events) const;
  void AddToGroup(EventSpec event, Group& group);

  const TryGroups& try_groups_;
  const std::optional<EventSpec> watchdog_event_;
  MetricIds& metric_ids_;
  std::vector<Group> groups_;
  std::set<std::string> placed_names_;
};

}  // namespace xprof

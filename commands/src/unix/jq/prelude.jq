# Functions that jaq lacks or defines otherwise than jq. These come after jaq's and shadow them.

# Loops count their steps.
def range($from; $to; $by): _range($from; $to; $by) | _step;
def range($from; $to): range($from; $to; 1);
def range($to): range(0; $to; 1);
def recurse(f): def down: ., (f | _step | down); down;
def recurse(f; keep): recurse(f | select(keep));
def repeat(f): def again: ., (f | _step | again); again;
def while(holds; f): def again: select(holds) | ., (f | _step | again); again;
def until(holds; f): def again: if holds then . else f | _step | again end; again;

def env: $ENV;
def input: first(inputs, error("No more inputs"));
def stderr: _report, .;
def debug: (["DEBUG:", .] | tojson + "\n" | _report), .;
def debug(message): (message | debug | empty), .;
def halt_error($code): (if type == "string" then . else tojson + "\n" end | _report), halt($code);
def halt_error: halt_error(5);

def setpath($path; $value): getpath($path | _short_path) |= $value;
def delpaths($paths): reduce ($paths | unique | reverse[]) as $path (.;
  if $path == [] then null
  elif getpath($path[:-1]) == null then .
  else getpath($path | _short_path) |= empty end);
def del(f): delpaths([path(f)]);
def first(f): _updated_as(_first(f); getpath(_first(path(f))));
def limit($count; f): _updated_as(_limit($count; f); getpath(_limit($count; path(f))));
def leaf_paths: paths(scalars);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
def from_entries: reduce .[] as $entry ({};
  .[$entry | [.key, .k, .name, .Name, .K, .Key] | first(.[] | values) // null | tostring] =
    ($entry | if has("value") then .value elif has("v") then .v else .Value end));
def with_entries(f): [to_entries[] | f] | from_entries;
def in($whole): . as $key | $whole | has($key);
def inside($whole): . as $part | $whole | contains($part);
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];
def IN(source; choices): any(source as $value | choices | . == $value; .);
def IN(choices): IN(.; choices);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def JOIN($index; rows; key): rows | [., $index[key]];
def JOIN($index; rows; key; combine): JOIN($index; rows; key) | combine;
def JOIN($index; key): [JOIN($index; .[]; key)];

def reverse: if type == "string" then explode | _reverse | implode else . // [] | _reverse end;
def flatten($depth):
  if $depth < 0 then error("flatten depth must not be negative")
  else [.[]] | _flatten($depth) end;
def flatten: flatten(infinite);
def transpose: . as $rows | [range(map(length) | max // 0) as $column | $rows | map(.[$column])];
def _nwise($size): range(0; [length, 1] | max; $size) as $start | .[$start:$start + $size];
def _nwise(items; $size): items | _nwise($size);
def combinations: reduce .[] as $choices ([[]]; [.[] + ($choices[] | _step | [.])] | sort) | .[];
def combinations($count): [range($count) as $_ | .] | combinations;
def bsearch($item): index([$item]) // (-1 - (map(select(. < $item)) | length));
def tostream:
  def events($path): (iterables | keys_unsorted) // [] as $keys
    | if $keys == [] then [$path, .]
      else ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]] end;
  events([]);
def fromstream(events): foreach events as $event ([null, false];
  (if .[1] then null else .[0] end) as $value
  | if $event | length == 2 then [($value | setpath($event[0]; $event[1])), $event[0] == []]
    else [$value, ($event[0] | length) == 1] end;
  select(.[1])[0]);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | .[0] |= .[$depth:];

def ltrimstr($prefix): if [., $prefix] | all(type == "string") then _ltrimstr($prefix) end;
def rtrimstr($suffix): if [., $suffix] | all(type == "string") then _rtrimstr($suffix) end;
def _cell($quote; $what):
  if . == null then "" elif type == "string" then $quote
  elif . < [] then tojson else _refuse($what) end;
def join($separator): map(_cell(.; "cannot be joined")) | _join($separator);
def _swap($old; $new): . / $old | _join($new);
def @json: tojson;
def @csv: map(_cell((strings | "\"\(_swap("\""; "\"\""))\"") // ""; "is not valid in a csv row")) | _join(",");
def @tsv: map(_cell(.; "is not valid in a tsv row")
  | _swap("\\"; "\\\\") | _swap("\t"; "\\t") | _swap("\n"; "\\n") | _swap("\r"; "\\r")) | _join("\t");
def @html: tostring | _swap("&"; "&amp;") | _swap("<"; "&lt;") | _swap(">"; "&gt;")
  | _swap("'"; "&#39;") | _swap("\""; "&quot;");
def @uri: _uri;
def @base64: _base64;
def @base64d: _base64d;

def match($pattern; $flags): _matches($pattern; $flags)[];
def match($spec): if $spec | type == "array" then match($spec[0]; $spec[1]) else match($spec; null) end;
def test($pattern; $flags): _matches($pattern; $flags) != [];
def test($spec): [match($spec)] != [];
def _named: reduce (.captures[] | select(.name)) as $group ({}; .[$group.name] = $group.string);
def capture($pattern; $flags): match($pattern; $flags) | _named;
def capture($spec): match($spec) | _named;
def scan($pattern; $flags): match($pattern; "g" + $flags) | if .captures == [] then .string else .captures | map(.string) end;
def scan($pattern): scan($pattern; null);
def _between($matches): . as $text
  | [0, ($matches[] | .offset, .offset + .length), length] | [_nwise(2) as [$from, $to] | $text[$from:$to]];
def split($pattern; $flags): _between(_matches($pattern; "g" + $flags));
def splits($pattern; $flags): split($pattern; $flags)[];
def splits($pattern): splits($pattern; null);
def sub($pattern; replacement; $flags): _matches($pattern; $flags) as $matches | _between($matches) as $gaps
  | reduce range($matches | length) as $at ($gaps[0]; . + ($matches[$at] | _named | replacement) + $gaps[$at + 1]);
def sub($pattern; replacement): sub($pattern; replacement; null);
def gsub($pattern; replacement; $flags): sub($pattern; replacement; "g" + $flags);
def gsub($pattern; replacement): sub($pattern; replacement; "g");

def isinfinite: fabs == infinite;
def isnormal: . != 0 and (isnan or isinfinite | not);
def finites: numbers | select(isinfinite | not);
def exp2: pow(2; .);
def exp10: pow(10; .);
def todateiso8601: strftime("%FT%TZ");
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%SZ") | mktime;
def todate: todateiso8601;
def fromdate: fromdateiso8601;
def localtime: gmtime;
def strflocaltime($format): strftime($format);

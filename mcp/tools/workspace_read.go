package tools

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/postern-mcp/postern/internal/tenant/access"
	"github.com/postern-mcp/postern/internal/workspace/lookup"
	"github.com/postern-mcp/postern/internal/workspace/record"
	"github.com/postern-mcp/postern/internal/workspace/ref"
	"github.com/postern-mcp/postern/mcp/tool"
)

var readOnly = tool.Hints{ReadOnly: true, Destructive: false, Idempotent: true, OpenWorld: false}

type searchArgs struct {
	Query   string     `json:"query" min:"1" doc:"Words, or the starts of words."`
	Kinds   []ref.Kind `json:"kinds,omitzero" enum:"record,document,file,user,memory,schema,guide" doc:"Default: all but file, schema and guide."`
	Objects []string   `json:"objects,omitzero" max:"50" doc:"Search only in these."`
	Limit   int        `json:"limit,omitzero" min:"1" max:"100" default:"20"`
	Cursor  string     `json:"cursor,omitzero" doc:"The last next_cursor."`
}

func searchTool(finder *lookup.Service) tool.Tool {
	return tool.New(tool.Spec[searchArgs, lookup.Hits]{
		Name:  "search",
		Title: "Search the workspace",
		Description: "Finds records, documents, members and memory by name, e-mail address or any words in their text, best match first. " +
			"Each hit's id is a reference for read. For exact filters, lists and totals, use query.",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceRead,
		Hints:   readOnly,
		Example: `{"query":"acme","limit":5}`,
		Run: func(ctx context.Context, p access.Principal, in searchArgs) (lookup.Hits, error) {
			return finder.Search(ctx, p, lookup.Search{Text: in.Query, Kinds: in.Kinds, Objects: in.Objects, Limit: in.Limit, Cursor: in.Cursor})
		},
	})
}

type queryArgs struct {
	Object    string        `json:"object" doc:"An object's name, from schema:*."`
	Filters   filterArgs    `json:"filters,omitzero"`
	Sorts     []sortArgs    `json:"sorts,omitzero"`
	Fields    []string      `json:"fields,omitzero" max:"110" doc:"The attributes to return. Default: all."`
	Limit     int           `json:"limit,omitzero" min:"1" max:"1000" default:"50"`
	Offset    int           `json:"offset,omitzero" min:"0" max:"100000000"`
	Cursor    string        `json:"cursor,omitzero" doc:"The last next_cursor, instead of offset."`
	Trashed   bool          `json:"trashed,omitzero" doc:"List deleted records instead."`
	Aggregate aggregateArgs `json:"aggregate,omitzero" doc:"Returns groups instead of rows."`
}

type filterArgs struct {
	Combinator record.Combinator `json:"combinator,omitzero" enum:"and,or"`
	Rules      []ruleArgs        `json:"rules,omitzero" doc:"Up to 50."`
}

type ruleArgs struct {
	Attribute string          `json:"attribute" doc:"Its name, or relation.attribute."`
	Operator  record.Operator `json:"operator" enum:"is,is_not,less_than,less_or_equal,greater_than,greater_or_equal,any_of,none_of,is_empty,is_not_empty,contains,not_contains,starts_with,ends_with"`
	Value     jsontext.Value  `json:"value,omitzero" anyOf:"string,number,boolean,array,object" doc:"As in write. An array for any_of and none_of."`
}

type sortArgs struct {
	Attribute string `json:"attribute"`
	Direction string `json:"direction,omitzero" enum:"asc,desc"`
}

type aggregateArgs struct {
	Measure   record.Measure `json:"measure" enum:"count,sum,avg,min,max"`
	Attribute string         `json:"attribute,omitzero" doc:"What to measure; count needs none."`
	GroupBy   string         `json:"groupBy,omitzero"`
	Bucket    record.Bucket  `json:"bucket,omitzero" enum:"day,week,month,quarter,year" doc:"When grouping by a date."`
}

func queryTool(finder *lookup.Service) tool.Tool {
	return tool.New(tool.Spec[queryArgs, lookup.Listing]{
		Name:  "query",
		Title: "Query records",
		Description: "Lists one object's records with filters and sorts, or counts and sums them with aggregate. " +
			"Read schema:<object> for attributes and options, and guide:query for examples. " +
			"created_at, updated_at, created_by and updated_by work on every object.",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceRead,
		Hints:   readOnly,
		Example: `{"object":"contacts","filters":{"rules":[{"attribute":"email","operator":"is_not_empty"}]},"limit":5}`,
		Run: func(ctx context.Context, p access.Principal, in queryArgs) (lookup.Listing, error) {
			if in.Aggregate.Measure != "" {
				return finder.Aggregate(ctx, p, in.query(), record.Aggregate(in.Aggregate))
			}
			return finder.Query(ctx, p, in.query(), in.Fields)
		},
	})
}

func (in queryArgs) query() record.Query {
	q := record.Query{
		Object: in.Object, Filter: record.Filter{Combinator: in.Filters.Combinator},
		Limit: in.Limit, Offset: in.Offset, Cursor: in.Cursor, Trashed: in.Trashed,
	}
	for _, rule := range in.Filters.Rules {
		q.Filter.Rules = append(q.Filter.Rules, record.Rule(rule))
	}
	for _, sort := range in.Sorts {
		q.Sorts = append(q.Sorts, record.Sort{Attribute: sort.Attribute, Descending: sort.Direction == "desc"})
	}
	return q
}

type readArgs struct {
	Refs    []string       `json:"refs" min:"1" max:"50"`
	Fields  []string       `json:"fields,omitzero" max:"110" doc:"The attributes of a record to return. Default: all."`
	Include []lookup.Extra `json:"include,omitzero" enum:"memory,drive"`
	Cursor  string         `json:"cursor,omitzero" doc:"The last next_cursor."`
}

func readTool(finder *lookup.Service) tool.Tool {
	return tool.New(tool.Spec[readArgs, lookup.Results]{
		Name:  "read",
		Title: "Read references",
		Description: "Reads references, in order: record:<id>, document:<id> (its text), file:<id> (a link), user:<id>, schema:<object>, " +
			"schema:* (every object with its attributes; start here), memory:* (what to keep in mind) and guide:* (short manuals with examples).",
		Toolset: access.WorkspaceTools,
		Scope:   access.WorkspaceRead,
		Hints:   readOnly,
		Example: `{"refs":["schema:*"]}`,
		Run: func(ctx context.Context, p access.Principal, in readArgs) (lookup.Results, error) {
			return finder.Read(ctx, p, lookup.Read(in))
		},
	})
}

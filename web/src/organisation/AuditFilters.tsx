import type { ReactNode } from "react";

import type { Input } from "../api/client";
import { translated } from "../i18n";
import { Field, Options, SelectField } from "../ui/Form";
import "./audit.css";

export type AuditFilter = Pick<Input<"list_audit_events">, "about" | "topic" | "since" | "until">;

const words = translated(
  {
    person: "By or about",
    anyone: "Anyone",
    topic: "Topic",
    since: "From (UTC)",
    until: "To (UTC)",
    topics: {
      "": "Everything",
      access: "Access and sharing",
      people: "People and groups",
      sign_in: "Passwords and tokens",
      sources: "Sources",
      spending: "Spending",
      models: "Models",
      administration: "Administration",
    },
  },
  {
    person: "操作者或对象",
    anyone: "任何人",
    topic: "主题",
    since: "开始日期（UTC）",
    until: "结束日期（UTC）",
    topics: {
      "": "全部",
      access: "权限与分享",
      people: "成员与群组",
      sign_in: "密码与令牌",
      sources: "来源",
      spending: "支出",
      models: "模型",
      administration: "管理",
    },
  },
);

export function AuditFilters(props: {
  filter: AuditFilter;
  people: { id: string; name: string }[];
  onChange: (filter: AuditFilter) => void;
  children?: ReactNode;
}) {
  const bound = (name: keyof AuditFilter) => ({
    value: props.filter[name] ?? "",
    onChange: (event: { target: { value: string } }) =>
      props.onChange({ ...props.filter, [name]: event.target.value || undefined }),
  });
  const people = Object.fromEntries(props.people.map(({ id, name }) => [id, name]));
  return (
    <div className="audit-filters">
      <SelectField label={words.person} {...bound("about")}>
        <Options labels={{ "": words.anyone, ...people }} />
      </SelectField>
      <SelectField label={words.topic} {...bound("topic")}>
        <Options labels={words.topics} />
      </SelectField>
      <Field type="date" label={words.since} {...bound("since")} />
      <Field type="date" label={words.until} {...bound("until")} />
      {props.children}
    </div>
  );
}

<?xml version="1.0" encoding="utf-8"?>
{% set stamp = "%Y-%m-%dT%H:%M:%SZ" %}
{# An entry keeps its identifier while its findings change state, so a reader sees it once. #}
{% set blamed = stories | selectattr("groups") | reverse | list %}
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ urn(section.title, section.folder) }}</id>
<title>{{ section.title }} performance: findings</title>
<author><name>asvgate</name></author>
<link href="findings.html"/>
<link rel="self" href="feed.xml"/>
<updated>{{ moment(blamed | map(attribute="changed_at") | max if blamed else 0, stamp) }}</updated>
{% for story in blamed[:100] %}
{% set commit = section.commit(story.position) %}
<entry>
<id>{{ urn(section.title, section.folder, commit.hash) }}</id>
<title>{% for group in story.groups %}{{ count(group.cases | length, group.state ~ " case") }}{{ ", " if not loop.last }}{% endfor %} at {{ section.label(story.position) }}: {{ commit.subject }}</title>
<link href="{{ section.page(story.position) }}"/>
<updated>{{ moment(story.changed_at, stamp) }}</updated>
<content type="text">
{% for group in story.groups %}
{{ group.state }}: {{ count(group.cases | length, "case") }} on {{ group.machines | join(", ") }}, in {{ section.label(group.good) }}..{{ section.label(group.bad) }}. {{ group.explanation.summary if group.explanation }}
{% for note in group.notes %}
{{ note.text }} {{ note.link or "" }}
{% endfor %}
{% for finding in group.findings[:20] %}
{% set figures = figures_of(section, finding)[0] %}
- {{ finding.series.case.name }} on {{ finding.series.machine }}: {% if finding.left is not none %}{{ change(finding.ratio_left) or "some" }} remains of {% endif %}{{ change(figures.ratio) or "a change for the worse" }} ({{ figures.source }})
{% endfor %}
{% if group.findings[20:] %}
And {{ group.findings[20:] | length }} more.
{% endif %}
{% if group_command(section, group) %}
{{ group_command(section, group) | join(": ") }}
{% endif %}
{% endfor %}
</content>
</entry>
{% endfor %}
</feed>

<game background="#12162a">
  <include library="interface"/>
  <!-- Clicks add commands here, for inspector.py to carry out. panel.py fills in the lists. -->
  <var name="commands" value="[]"/>

  <template name="label"><text size="15"/></template>
  <template name="widget">
    <rect height="28" padding="6 0"/><shape corner="6"/><text size="15"/>
    <entity name="glow"><shape stroke_width="1"/></entity>
    <on id="move_sound" remove="true"/><on id="click_sound" remove="true"/>
  </template>
  <template name="field">
    <rect padding="0"/><layout gap="0"/><shape fill="none"/><field most="100000"/>
    <entity name="well">
      <rect height="28"/><shape fill="#00000070" stroke="#ffffff20"/>
      <entity name="hint" extends="label"><rect anchor="left" margin="12 0"/><text opacity="0.4"/></entity>
      <entity name="line"><entity name="caret"><rect height="16" width="1.5"/></entity></entity>
    </entity>
    <on event="look"><set name="hint.visible" to="self.field.value == ''"/></on>
  </template>

  <template name="key" extends="button">
    <rect grow="1"/>
    <on event="click"><add name="game.commands" by="[[self.name]]"/></on>
  </template>
  <template name="icon" extends="key">
    <rect grow="0" width="36"/>
    <entity name="sign"><shape fill="{game.ui_ink}" circle="1"/></entity>
  </template>

  <template name="cell" extends="label"><rect anchor="left"/></template>
  <template name="entry">
    <var name="at" value="0"/>
    <rect height="20"/><widget focusable="false"/><shape corner="4" fill="none"/>
    <entity name="hover"><rect anchor="center" cover="1 1"/><shape corner="4" fill="none"/></entity>
    <entity name="progress"><rect anchor="left" height="18" width="0"/><shape corner="3" fill="#5cc8ff30"/></entity>
    <entity name="arrow"><shape points="-2.5,-4 3.5,0 -2.5,4" fill="#9aa3c7"/></entity>
    <entity name="swatch"><shape box="11 11" corner="3" stroke="#ffffff50" stroke_width="1"/></entity>
    <entity name="label_cell" extends="cell"/>
    <entity name="value_cell" extends="cell"/>
    <entity name="detail_cell" extends="cell"><rect anchor="right" margin="6 0"/><text size="13" fill="#9aa3c7"/></entity>
    <on event="look"><set name="hover.shape.fill" to="'#ffffff12' if self.widget.hovered and self.widget.enabled else 'none'"/></on>
    <on event="click"><add name="game.commands" by="[['line', parent.name, self.at]]"/></on>
  </template>

  <!-- A virtual list: `size` entities show whichever items are scrolled into view. -->
  <template name="list_view" extends="column">
    <var name="size" value="10"/>
    <rect height="{self.size * 20 + 8}" padding="4"/><layout gap="0"/><shape corner="8" fill="#00000048"/>
    <entity name="scrollbar" z="1">
      <rect anchor="right" width="10" cover="0 1" margin="0 6" offset="10 0"/><widget focusable="false"/><slider/>
      <entity name="knob"><rect anchor="top" width="4"/><shape corner="2" fill="#ffffff70"/></entity>
      <on event="look"><set name="knob.rect.anchor" to="[0.5, event.part]"/></on>
    </entity>
    <repeat count="{self.size}" as="i"><entity extends="entry"><var name="at" value="{i}"/></entity></repeat>
  </template>

  <scene name="main">
    <entity layer="hud"><rect anchor="right" width="1.5" cover="0 1" margin="348.5 0"/><shape fill="#ffffff28"/></entity>
    <entity name="panel" extends="column">
      <rect anchor="right" width="350" cover="0 1" padding="11 10" blocks="true"/><layout gap="6"/>
      <entity extends="row">
        <layout gap="4"/>
        <entity name="pause" extends="icon"/>
        <entity name="step" extends="icon"><entity name="sign"><shape path="M-6-6L3 0L-6 6Z M3.500-6H6V6H3.500Z"/></entity></entity>
        <entity name="slow" extends="key"><rect grow="0" width="52"/></entity>
        <entity name="status" extends="label"><rect grow="1" width="100" padding="6 0"/><text align="left" fill="#9aa3c7"/></entity>
        <entity name="pick" extends="icon"><entity name="sign"><shape points="-4.5,-8 6,2 1.5,2.5 4,7.5 1.5,8.5 -1,3.5 -4.5,6.5"/></entity></entity>
      </entity>
      <entity extends="row">
        <layout gap="4"/>
        <entity name="entities" extends="key"><text value="Entities"/></entity>
        <entity name="rules" extends="key"><text value="Rules"/></entity>
        <entity name="times" extends="key"><text value="Time"/></entity>
        <entity name="views" extends="key"><text value="View"/></entity>
      </entity>
      <entity name="browser" extends="column">
        <layout gap="6"/>
        <entity name="filter" extends="field">
          <entity name="well"><entity name="hint"><text value="Filter by name, tag or component"/></entity></entity>
        </entity>
        <entity name="tree" extends="list_view"><var name="size" value="9"/></entity>
        <entity name="fields" extends="list_view"><var name="size" value="14"/></entity>
        <entity name="editor" extends="field">
          <on event="submit"><add name="game.commands" by="[['submit']]"/></on>
        </entity>
      </entity>
      <entity name="page" extends="list_view"><var name="size" value="27"/></entity>
      <entity name="note" extends="label">
        <rect grow="1" height="10"/><text size="14" align="left" wrap="326" line_height="1.15"/>
      </entity>
    </entity>
  </scene>
</game>

<!-- In a pixel art game, pixel_size takes the place of size, and so on. A game's template replaces one that gives_way, unless it extends it. -->
<library>
  <var name="ui_accent" value="#5cc8ff"/>
  <var name="ui_ink" value="#eef1ff"/>
  <var name="ui_paper" value="#151a2e"/>

  <sound name="ui_move" wave="triangle" pitch="A4" seconds="0.03" volume="0.35"/>
  <sound name="ui_click" wave="triangle" pitch="E5 A5" seconds="0.08" volume="0.5"/>

  <!-- The base of every other template here. -->
  <template name="element" layer="{none if parent else 'hud'}"><rect/></template>

  <template name="column" extends="element"><layout gap="8" pixel_gap="2"/></template>
  <template name="row" extends="element"><layout direction="row" gap="8" pixel_gap="2" align="center"/></template>
  <template name="grid" extends="element" gives_way="true"><layout columns="4" gap="6" pixel_gap="2"/></template>
  <template name="spacer" extends="element"><rect grow="1"/></template>
  <template name="panel" extends="column">
    <rect padding="20" pixel_padding="6" blocks="true"/>
    <shape corner="16" pixel_corner="3" fill="{game.ui_paper}" stroke="#ffffff24" stroke_width="1.5" pixel_stroke="#4a5070" pixel_stroke_width="1"/>
  </template>
  <template name="menu" extends="panel" z="10"><rect anchor="center" min_width="320" padding="24" pixel_min_width="112" pixel_padding="6"/><menu/></template>
  <template name="title_menu" extends="menu"><rect width="340" pixel_width="120"/><shape remove="true"/></template>

  <template name="label" extends="element"><text size="18" pixel_size="10" fill="{game.ui_ink}"/></template>
  <template name="heading" extends="label"><rect padding="0 6" pixel_padding="0"/><text size="34" pixel_size="20" weight="bold"/></template>
  <template name="caption" extends="label"><text size="14" pixel_size="10" weight="medium" opacity="0.6"/></template>
  <template name="title" extends="label"><rect padding="0 10" pixel_padding="0 4"/><text size="72" pixel_size="30" weight="black" fill="{game.ui_accent}"/></template>
  <template name="stat" extends="label">
    <var name="caption" type="text"/>
    <rect width="120" height="60" pixel_width="48" pixel_height="32"/><text size="28" pixel_size="10" weight="medium"/>
    <entity extends="caption"><rect anchor="top" offset="0 -4" pixel_offset="0 0"/><text value="{parent.caption}" size="12" tracking="0.12" pixel_size="10" pixel_tracking="0"/></entity>
  </template>
  <template name="image" extends="element"><sprite/></template>

  <!-- What buttons, toggles, sliders and fields share. -->
  <template name="widget" extends="label">
    <rect height="42" padding="16 0" pixel_height="14" pixel_padding="4 0"/><widget/>
    <shape corner="9" pixel_corner="2" fill="#ffffff10"/><text weight="medium"/>
    <entity name="glow">
      <rect anchor="center" cover="1 1"/>
      <shape corner="{parent.shape.corner}" stroke="{game.ui_accent}" fill="{self.shape.stroke[:7]}30" stroke_width="2" pixel_stroke_width="1" opacity="0"/>
    </entity>
    <on id="light" event="look">
      <tween name="glow.shape.opacity" to="0.55 if self.widget.pressed else event.lit * 1" seconds="{0 if event.first else 0.1}"/>
      <set name="self.text.opacity" to="1 if self.widget.enabled else 0.35"/>
    </on>
    <on id="move_sound" event="focus" if="time gt 0"><play sound="ui_move" pan="0"/></on>
    <on id="click_sound" event="click"><play sound="ui_click" pan="0"/></on>
  </template>
  <template name="button" extends="widget"/>

  <!-- A caption on the left, and children on the right. -->
  <template name="setting" extends="widget">
    <layout direction="row" gap="16" pixel_gap="4" align="center" justify="end"/><text align="left"/>
  </template>

  <template name="toggle" extends="setting">
    <toggle/>
    <entity name="track">
      <rect width="44" height="24" pixel_width="16" pixel_height="8"/><shape corner="12" pixel_corner="4"/>
      <entity name="knob"><rect anchor="left" margin="3" pixel_margin="1"/><shape circle="9" pixel_circle="3" fill="{game.ui_ink}"/></entity>
    </entity>
    <on id="show" event="look">
      <let name="seconds" to="0 if event.first else 0.12"/><set name="knob.shape.opacity" to="self.text.opacity"/>
      <tween name="knob.rect.anchor" to="[event.part, 0.5]" seconds="{seconds}" ease="out"/>
      <tween name="track.shape.fill" to="game.ui_accent if event.part else '#80808080'" seconds="{seconds}"/>
    </on>
  </template>

  <template name="slider" extends="setting">
    <slider/>
    <entity name="track">
      <rect width="150" height="6" pixel_width="50" pixel_height="2"/><shape corner="3" fill="#80808080"/>
      <entity name="level"><rect anchor="left" cover="0 1"/><shape corner="3" fill="{game.ui_accent}"/></entity>
      <entity name="knob"><rect anchor="left"/><shape circle="9" pixel_circle="3" fill="{game.ui_ink}"/></entity>
    </entity>
    <on id="show" event="look">
      <set name="level.rect.cover" to="[event.part, 1]"/><set name="knob.rect.anchor" to="[event.part, 0.5]"/>
      <set name="knob.shape.opacity" to="self.text.opacity"/><set name="level.shape.opacity" to="self.text.opacity"/>
    </on>
  </template>

  <template name="bar" extends="element">
    <rect height="14" padding="80 0" pixel_height="6" pixel_padding="24 0"/><bar/><shape corner="7" pixel_corner="1" fill="#80808060"/>
    <entity name="level"><rect anchor="left" cover="0 1"/><shape corner="{parent.shape.corner}" fill="{game.ui_accent}"/></entity>
    <!-- The level then follows by itself, so that hundreds of bars run no rules. -->
    <on id="show" event="look"><set name="self.bar.level" to="level"/><switch rule="show" on="false"/></on>
  </template>

  <template name="field" extends="setting">
    <field/>
    <entity name="well">
      <rect height="30" padding="75 0" pixel_height="12" pixel_padding="24 0" grow="1"/><shape corner="6" pixel_corner="1" fill="#00000058"/><mask/>
      <entity name="line" extends="label">
        <rect anchor="left" margin="8" pixel_margin="2"/><text align="left"/>
        <entity name="selection"><rect anchor="left" height="22" pixel_height="10"/><shape fill="{game.ui_accent}" opacity="0.35"/></entity>
        <entity name="caret"><rect anchor="left" width="2" height="20" pixel_width="1" pixel_height="10"/><shape fill="{game.ui_accent}"/></entity>
      </entity>
    </entity>
    <on id="show" event="look">
      <set name="line.text.value" to="text(verbatim(self.field.value))"/>
      <let name="left" to="-line.text.span / 2"/>
      <let name="at" to="round(text_point(line, self.field.caret * self.widget.focused)[0] - left)"/>
      <let name="to" to="round(text_point(line, self.field.caret + self.field.selected)[0] - left)"/>
      <set name="caret.visible" to="self.widget.focused"/><set name="caret.rect.offset" to="[at, 0]"/>
      <set name="selection.visible" to="self.widget.focused and to != at"/>
      <set name="selection.rect.offset" to="[min(at, to), 0]"/><set name="selection.rect.width" to="abs(to - at)"/>
      <!-- It scrolls only as far as it must, to keep the caret in view. -->
      <let name="room" to="well.rect.actual_width - 2 * line.rect.margin[0] - 2 * caret.rect.width"/>
      <set name="line.rect.offset" to="[min(0, max(clamp(line.rect.offset[0], -at, room - at), room - text_width(line))), 0]"/>
    </on>
  </template>

  <!-- An heir gives the icon a sprite, shape or text. -->
  <template name="slot" extends="widget" gives_way="true">
    <rect width="56" height="56" padding="0" pixel_width="20" pixel_height="20"/><slot/>
    <entity name="icon"><rect anchor="center"/></entity>
    <entity name="shade" z="1"><rect anchor="center" cover="1 1"/><shape corner="{parent.shape.corner}" fill="{game.ui_paper}" opacity="0"/></entity>
    <on id="show" event="look">
      <set name="icon.visible" to="not not self.slot.value"/>
      <set name="shade.shape.opacity" to="0.65 if self.slot.held or self.slot.refusing else 0"/>
    </on>
    <on id="drag_sound" event="drag"><play sound="ui_move" pan="0" speed="1.5"/></on>
    <on id="drop_sound" event="drop"><play sound="ui_click" pan="0"/></on>
  </template>
  <template name="dragged" extends="element" gives_way="true"><popup side="center"/></template>
  <template name="tooltip" extends="panel label" visible="false" gives_way="true">
    <rect padding="12 8" pixel_padding="4 2"/><layout gap="2" pixel_gap="0" align="start"/><popup gap="8" pixel_gap="2"/>
    <shape corner="8" pixel_corner="2" stroke="{game.ui_accent}"/>
    <text size="15" pixel_size="10" align="start" wrap="{min(320, game.width * 0.8)}" pixel_wrap="{game.width // 2}"/>
    <on id="delay" event="timer" after="0.25"><set name="self.visible" to="true"/></on>
  </template>

  <template name="list" extends="column">
    <rect height="200" padding="14 6" pixel_height="64" pixel_padding="6 2"/><layout gap="4" pixel_gap="2"/><scroll/><mask corner="10" pixel_corner="2"/><shape corner="10" pixel_corner="2" fill="#00000040"/>
    <entity name="scrollbar" z="1">
      <rect anchor="right" width="14" cover="0 1" margin="0 6" pixel_width="6" pixel_margin="0 2"/><widget focusable="false"/><slider bind="parent.scroll.at"/>
      <entity name="knob"><rect anchor="top" width="6" pixel_width="2"/><shape corner="3" fill="{game.ui_ink}"/></entity>
      <on event="look">
        <set name="knob.rect.anchor" to="[0.5, event.part]"/>
        <set name="knob.shape.opacity" to="0.8 if event.lit or self.widget.pressed else 0.35"/>
      </on>
    </entity>
    <on id="show" event="look">
      <set name="scrollbar.visible" to="event.part lt 1"/><set name="scrollbar.slider.high" to="self.scroll.most"/>
      <!-- Not `knob`, since an item of the list may have a knob too. -->
      <set name="scrollbar.children[0].rect.cover" to="[0, max(event.part, 0.12)]"/>
    </on>
  </template>
</library>

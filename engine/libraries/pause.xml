<!-- In a pixel art game, pixel_size takes the place of size, and so on. -->
<library>
  <include library="interface"/>

  <var name="master_volume" value="1" persist="true"/>
  <var name="music_volume" value="1" persist="true"/>
  <var name="effects_volume" value="1" persist="true"/>
  <var name="full_screen" value="false" persist="true"/>
  <var name="keymap" value="[]" persist="true"/>
  <control name="pause" keys="escape" pad="start"/>

  <routine name="apply_volumes">
    <volume group="master" to="game.master_volume"/>
    <volume group="music" to="game.music_volume"/>
    <volume group="effects" to="game.effects_volume"/>
  </routine>
  <on event="start">
    <call routine="apply_volumes"/><rebind to="game.keymap"/><fullscreen on="true" if="game.full_screen"/>
  </on>
  <on event="tick"><set name="game.full_screen" to="fullscreen()"/></on>
  <on event="press" control="pause" if="scene.pausable"><push scene="pause"/></on>

  <!-- These menus suit a view of any size. -->
  <template name="dialog" extends="menu" scale="{min(game.width / 640, game.height / 600)}" pixel_scale="{max(min(game.width // 320, game.height // 180), 1)}">
    <on id="close" event="cancel"><pop/></on>
  </template>

  <template name="settings_button" extends="button"><text value="Settings"/><on event="click"><push scene="pause_settings"/></on></template>
  <template name="language_picker" extends="setting">
    <text value="Language"/>
    <entity extends="label"><text value="{language_label()}" fill="{game.ui_accent}"/></entity>
    <on event="click"><next_language/></on>
  </template>
  <template name="quit_button" extends="button"><text value="Quit"/><on event="click"><quit/></on></template>
  <!-- A game's own template of this name adds to the menu. -->
  <template name="pause_items" extends="column"/>

  <scene name="pause" background="#00000090" pausable="false">
    <entity name="pause_menu" extends="dialog">
      <entity extends="heading"><text value="Paused"/></entity>
      <entity extends="button"><text value="Resume"/><on event="click"><pop/></on></entity>
      <entity extends="settings_button"/>
      <entity extends="pause_items"/>
      <entity extends="quit_button"/>
    </entity>
    <on event="tick"><set name="game.full_screen" to="fullscreen()"/></on>
    <on event="press" control="pause"><pop/></on>
  </scene>

  <template name="volume_slider" extends="slider">
    <rect height="38" pixel_height="14"/><slider step="0.05"/><entity name="track"><rect width="240" pixel_width="{min(game.width // 6 * 2, 100)}"/></entity>
    <on event="changed"><call routine="apply_volumes"/><play sound="ui_move" pan="0"/></on>
  </template>

  <template name="rebinder" extends="setting">
    <var name="input" type="text"/>
    <rect height="34" padding="12 0" pixel_height="14" pixel_padding="4 0"/><text value="{input_label(self.input)}" size="16" pixel_size="10"/>
    <entity extends="label">
      <text value="{'Press a key, or Esc' if parent.widget.listening else keys_of(parent.input)}" size="16" pixel_size="10" fill="{game.ui_accent}"/>
    </entity>
    <entity extends="caption"><rect width="100" pixel_width="{60 * (game.width ge 280)}"/><text value="{keys_of(parent.input, 'pad')}" pixel_value="{keys_of(parent.input, 'pad') if game.width ge 280 else ''}" align="right"/></entity>
    <on event="click">
      <set name="self.widget.listening" to="true"/>
      <wait until="not self.widget.listening" seconds="5"/><set name="self.widget.listening" to="false"/>
    </on>
    <on event="key" if="event.captured and event.key != 'escape'">
      <set name="game.keymap" to="rebound(game.keymap, self.input, event.key)"/><rebind to="game.keymap"/>
    </on>
  </template>

  <scene name="pause_settings" background="#00000090" pausable="false">
    <entity name="settings_menu" extends="dialog">
      <rect width="520" padding="24 18" pixel_width="{min(game.width - 4, 272)}" pixel_padding="6 4"/><layout gap="6" pixel_gap="2"/>
      <entity extends="heading"><text value="Settings" size="28" pixel_size="10"/></entity>
      <entity extends="volume_slider"><text value="Volume"/><slider bind="game.master_volume"/></entity>
      <entity extends="volume_slider"><text value="Music"/><slider bind="game.music_volume"/></entity>
      <entity extends="volume_slider"><text value="Effects"/><slider bind="game.effects_volume"/></entity>
      <entity extends="toggle">
        <rect height="38" pixel_height="14"/><text value="Full screen"/><toggle bind="game.full_screen"/>
        <on event="changed"><fullscreen on="{event.value}"/></on>
      </entity>
      <repeat count="{(len(language_names()) gt 1) * 1}"><entity extends="language_picker"><rect height="38" pixel_height="14"/></entity></repeat>
      <entity extends="list">
        <rect height="{min(len(inputs()), 5.5 - (len(language_names()) gt 1)) * 38 + 8}" pixel_height="{min(len(inputs()), max((min(game.height, 180) - 108) // 16 - (len(language_names()) gt 1), 1)) * 16 + 2}"/>
        <repeat count="{len(inputs())}" as="i"><entity extends="rebinder"><var name="input" value="{inputs()[i]}"/></entity></repeat>
      </entity>
      <entity extends="row">
        <entity extends="button">
          <rect width="0" grow="1"/><text value="Reset keys"/>
          <on event="click"><set name="game.keymap" to="[]"/><rebind to="[]"/></on>
        </entity>
        <entity extends="button"><rect width="0" grow="1"/><text value="Back"/><on event="click"><pop/></on></entity>
      </entity>
    </entity>
    <on event="tick"><set name="game.full_screen" to="fullscreen()"/></on>
    <on event="press" control="pause"><pop/></on>
  </scene>
</library>

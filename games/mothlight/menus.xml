<!-- The title, the HUD, the bag and the shop. -->
<library>
  <include library="interface"/>
  <include library="pause"/>
  <var name="ui_accent" value="#ffd15c"/><var name="ui_ink" value="#fff6e0"/><var name="ui_paper" value="#2b2545"/>

  <!-- These restyle the libraries' menus and the dialogue box too. -->
  <template name="panel"><shape fill="none" stroke="none"/><sprite image="art/panel.png" border="4"/></template>
  <template name="widget"><shape fill="#3f3a63" stroke="#1a1426"/></template>
  <template name="outlined" extends="label"><text stroke="#1a1426" stroke_width="1"/></template>
  <template name="item_icon"><sprite image="art/items.png" grid="16 16"/></template>

  <scene name="title" pausable="false">
    <entity x="160" y="90"><sprite image="art/title.png"/></entity>
    <entity x="200" y="160"><emitter particles="fireflies" box="320 50" rate="5" warm="true"/></entity>
    <entity extends="title" x="98" y="36"><text value="Mothlight" stroke="#1a1426" stroke_width="1" shadow="#8c2445" shadow_offset="0 2"/></entity>
    <entity extends="title_menu">
      <rect anchor="bottom_left" margin="38 18"/><sprite remove="true"/>
      <entity extends="button" visible="{saved()}"><text value="Continue"/><on event="click"><load transition="iris"/></on></entity>
      <entity extends="button"><text value="New game"/><on event="click"><new_game scene="village" transition="iris"/></on></entity>
      <entity extends="language_picker"/><entity extends="settings_button"/><entity extends="quit_button"/>
    </entity>
    <on event="start"><music sound="lullaby"/></on>
  </scene>

  <template name="title_button" extends="button"><text value="Title screen"/><on event="click"><goto scene="title" transition="fade"/></on></template>
  <template name="pause_items">
    <entity extends="button"><text value="Save"/><widget enabled="{game.health gt 0}"/><on event="click"><pop/><save/></on></entity>
    <entity extends="title_button"/>
  </template>
  <scene name="defeat" background="#45283cb0" pausable="false">
    <entity extends="menu">
      <rect anchor="bottom" margin="8"/>
      <entity extends="label"><text value="Your light goes out."/></entity>
      <entity extends="button"><text value="Try again"/><on event="click"><load transition="iris"/></on></entity>
      <entity extends="title_button"/>
    </entity>
  </scene>
  <scene name="ending" pausable="false">
    <entity extends="menu">
      <rect anchor="bottom" width="170" margin="4"/>
      <entity extends="label"><text value="The End" fill="{game.ui_accent}"/></entity>
      <entity extends="label"><text value="Thank you for playing."/></entity>
      <entity extends="title_button"/>
    </entity>
  </scene>

  <template name="hearts_and_coins" extends="element">
    <rect anchor="center" cover="1 1"/>
    <entity extends="row">
      <rect anchor="top_left" margin="5"/><layout gap="0"/>
      <repeat count="4" as="i">
        <entity extends="image"><sprite image="art/hearts.png" grid="9 8"/><on event="tick"><set name="self.sprite.frame" to="clamp(game.health - i * 2, 0, 2)"/></on></entity>
      </repeat>
    </entity>
    <entity extends="outlined"><rect anchor="top_left" margin="4 14"/><text value="[icon=coin] {game.coins}"/></entity>
  </template>
  <!-- A frame, and a second camera that shows only the ground and the markers inside it. -->
  <template name="minimap" extends="element">
    <rect anchor="top_right" margin="4" width="56" height="40"/><sprite image="art/panel.png" border="4" swap="#2b2545=none"/>
    <entity name="chart" layer="ground">
      <camera follow="hero" viewport="263 7 50 34" zoom="0.125" layers="ground" lit="false" background="#1a1426" bounds="0 0 {scene.map_width} {scene.map_height}"/>
    </entity>
  </template>
  <template name="banner" extends="outlined">
    <rect anchor="top" offset="0 -14"/><text value="{scene.title}" fill="{game.ui_accent}"/><lifetime seconds="3"/>
    <on event="start">
      <tween name="self.rect.offset" to="[0, 8]" seconds="0.5" ease="out_back"/><wait seconds="2.4"/><tween name="self.text.opacity" to="0" seconds="0.5"/>
    </on>
  </template>
  <template name="boss_bar" extends="bar">
    <rect anchor="bottom" margin="6" width="160"/><bar bind="queen.health" high="80"/><shape fill="#1a1426"/>
    <entity name="level"><shape fill="#e08ad0"/></entity>
    <entity extends="outlined"><rect anchor="top" offset="0 -13"/><text value="Moth Queen"/></entity>
  </template>

  <!-- The bag is a list of ids from items.csv, and each pocket is bound to one place in it. -->
  <template name="item_slot" extends="slot">
    <rect width="22" height="22"/><entity name="icon" extends="item_icon"/>
    <on event="look" if="self.slot.value"><set name="icon.sprite.frame" to="game.items[self.slot.value].icon"/></on>
    <on event="drag"><spawn extends="dragged item_icon"><sprite frame="{icon.sprite.frame}"/></spawn></on>
    <on event="tooltip">
      <let name="item" to="game.items[self.slot.value]"/>
      <spawn extends="tooltip">
        <rect padding="6 4"/><popup side="top"/>
        <entity extends="label"><text value="{item.name}" align="left" fill="{game.ui_accent}"/></entity>
        <entity extends="label"><text value="{item.about}" align="left"/></entity>
      </spawn>
    </on>
  </template>
  <template name="pockets" extends="grid">
    <repeat count="12" as="i">
      <entity extends="item_slot" tags="pocket">
        <slot bind="game.bag[{i}]"/>
        <on event="click"><use_item at="{i}"/></on>
        <on event="press" control="sword" if="self.widget.focused and not event.repeated"><use_item at="{i}"/></on>
      </entity>
    </repeat>
  </template>
  <!-- Eats food, or swaps gear with what is worn. -->
  <routine name="use_item">
    <var name="at" type="number"/>
    <let name="item" to="game.bag[at]"/><let name="kind" to="game.items[item].kind if item else ''"/>
    <if that="kind == 'food' and 0 lt game.health lt 8"><set name="game.bag[at]" to="''"/><heal by="{game.items[item].heals}"/></if>
    <if that="kind == 'weapon'"><set name="game.bag[at]" to="game.weapon"/><set name="game.weapon" to="item"/></if>
    <if that="kind == 'charm'"><set name="game.bag[at]" to="game.charm"/><set name="game.charm" to="item"/></if>
  </routine>

  <!-- A covered scene stands still, so these menus show the hearts and coins in place of the room. -->
  <routine name="open_menu">
    <var name="menu" type="text"/><set name="status.visible" to="false"/><destroy target="banner"/><push scene="{menu}"/>
  </routine>
  <template name="counter" extends="menu">
    <rect width="216" padding="10 8" offset="0 6"/><layout gap="4"/>
    <on event="cancel"><pop/></on><on event="press" control="bag"><pop/></on>
  </template>
  <scene name="bag" background="#1a142690" pausable="false">
    <entity extends="hearts_and_coins"/>
    <entity extends="counter">
      <entity extends="label"><text value="Bag" fill="{game.ui_accent}"/></entity>
      <entity extends="row">
        <entity extends="pockets"/><entity extends="spacer"/>
        <entity extends="grid">
          <layout columns="2" gap="4"/>
          <entity name="hand" extends="item_slot"><slot bind="game.weapon" accepts="game.items[item].kind == 'weapon'"/></entity>
          <entity extends="label"><text value="Weapon" align="left"/></entity>
          <entity name="neck" extends="item_slot"><slot bind="game.charm" accepts="game.items[item].kind == 'charm'"/></entity>
          <entity extends="label"><text value="Charm" align="left"/></entity>
        </entity>
      </entity>
      <entity extends="caption"><text value="Drag to move. Click or {keys_of('sword')} to use."/></entity>
    </entity>
  </scene>

  <scene name="trade" background="#1a142690" pausable="false">
    <var name="wares" value="{[id for id in game.items if game.items[id].sold]}"/>
    <entity extends="hearts_and_coins"/>
    <entity extends="counter">
      <entity extends="label"><text value="Bufo's Stores" fill="{game.ui_accent}"/></entity>
      <entity extends="row">
        <entity extends="grid">
          <layout columns="2"/>
          <repeat count="{len(scene.wares)}" as="i">
            <entity extends="row">
              <rect width="46"/><layout gap="4"/><var name="ware" value="{game.items[scene.wares[i]]}"/>
              <entity extends="item_slot" tags="ware">
                <slot value="{scene.wares[i]}" draggable="false" accepts="false"/>
                <on event="click">
                  <if that="game.coins ge parent.ware.price and '' in game.bag">
                    <add name="game.coins" by="-parent.ware.price"/><set name="game.bag[index(game.bag, '')]" to="self.slot.value"/><play sound="coin"/>
                    <else><play sound="refuse"/></else>
                  </if>
                </on>
              </entity>
              <entity extends="label"><text value="[color={'#fff6e0' if game.coins ge parent.ware.price else '#d8403f'}]{parent.ware.price}[/color]"/></entity>
            </entity>
          </repeat>
          <entity extends="row">
            <layout gap="4"/>
            <entity name="till" extends="slot">
              <rect width="22" height="22"/><text value="[icon=coin]"/><slot swap="false" accepts="game.items[item].price gt 0"/>
              <on event="drop"><add name="game.coins" by="game.items[event.value].price // 2"/><set name="other.slot.value" to="''"/><play sound="coin"/></on>
            </entity>
            <entity extends="label"><text value="Sell"/></entity>
          </entity>
        </entity>
        <entity extends="spacer"/><entity extends="pockets"/>
      </entity>
      <entity extends="caption"><text value="Click to buy. Drag to sell at half price."/></entity>
    </entity>
  </scene>
</library>
